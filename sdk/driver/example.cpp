#include "example.hpp"

#include <sys/mman.h>

#include <triode/ir/memory.hpp>
#include <triode/profile.hpp>
#include <triode/support/files.hpp>

#include "inputs.hpp"

namespace triode::driver {
namespace {

/// Stands in for an extent or a number that only running the maker would tell.
constexpr std::int64_t unknown = 64;
constexpr double most_bytes = 1e13;

const Format& python_format(const Compiler& compiler) {
  return compiler.registry().get<Format>("py");
}

/// Describes what a program returns as a host would. An item's position is its handle.
class Describer {
 public:
  explicit Describer(const Specialisation& maker) : forms_(maker.forms) {
    const Region& body = maker.program.body;
    int returns = 0;
    walk(body, [&](const Op& op) { returns += op.as<Return>() != nullptr ? 1 : 0; });
    if (returns != 1 || body.ops().back().as<Return>() == nullptr)
      fail("{}() must end by returning the arguments, in one place", example_function);
    items = body.ops().back().as<Return>()->items;
  }

  /// `values` has a tensor for each item that is an array or a number.
  HostValue next(const std::vector<Tensor>& values, std::vector<int> place = {}) {
    using Form = ResultForm::Kind;
    using enum HostValue::Kind;
    const int handle = position_++;
    const Return::Item& item = items.at(handle);
    const auto found = std::ranges::find(forms_, place, &ResultForm::place);
    const ResultForm form = found == forms_.end() ? ResultForm{place, item.kind} : *found;
    if (form.kind == Form::text && item.scalar && item.scalar->constant())
      return {.kind = text, .text = form.keys.at(item.scalar->constant()->integer)};
    const bool is_object = form.kind == Form::object || form.kind == Form::named_tuple;
    if (form.kind != Form::plain && form.kind != Form::dict && !is_object)
      fail(
          "an argument may hold arrays, numbers, fixed strings and None, also in tuples, dicts, "
          "objects and lists of a fixed length; {} is something else",
          place.empty() ? "this" : format("value {}", place[0] + 1));
    if (item.kind == ResultKind::none) return {.kind = none};
    if (item.array || item.scalar) return host_value(values.at(handle), handle);

    HostValue value{.kind = is_object                       ? object
                            : form.kind == Form::dict       ? dict
                            : item.kind == ResultKind::list ? list
                                                            : tuple,
                    .text = form.name,
                    .keys = form.keys};
    for (place.push_back(0); place.back() < item.length; ++place.back())
      value.items.push_back(next(values, place));
    return value;
  }

  std::vector<Return::Item> items;

 private:
  const std::vector<ResultForm>& forms_;
  int position_ = 0;
};

/// Stand-ins for what a maker would return, with its layouts and its overlaps.
class Outliner {
 public:
  Outliner(const Program& maker, const NamedTensors& given)
      : given_(given), sizes_(typical_values({.parameters = maker.parameters}, given)) {}

  Tensor of(const Return::Item& item) {
    if (item.array) return of(*item.array);
    if (!item.scalar) return {};
    for (const auto& [name, input] : given_)
      if (item.scalar->load() && item.scalar->load()->container.name() == name) return input;
    const Sym* symbolic = item.scalar->symbolic();
    const Scalar guess = Scalar::of(symbolic ? value_of(*symbolic) : unknown);
    return Tensor::of(item.scalar->constant().value_or(guess.cast(item.scalar->dtype())));
  }

 private:
  Tensor of(const Container& array) {
    std::vector<std::int64_t> shape;
    for (const Sym& extent : array.shape())
      shape.push_back(std::max<std::int64_t>(value_of(extent), 0));
    Tensor outline = buffers_.try_emplace(array, blank(array.dtype(), shape)).first->second;
    if (array.rank() == 0) return outline;
    for (int axis = 0; axis < array.rank(); ++axis)
      outline.strides[axis] = value_of(array.strides()[axis]);
    if (const Container* base = array.base()) {
      const Tensor whole = of(*base);
      outline.data = whole.as<char>() + value_of(array.offset()) * size_of(array.dtype());
      outline.owner = whole.owner;
    }
    return outline;
  }

  std::int64_t value_of(const Sym& value) const {
    return value.evaluate([&](const Symbol& symbol) {
      return sizes_.contains(symbol) ? sizes_.at(symbol) : unknown;
    });
  }

  const NamedTensors& given_;
  SymbolValues sizes_;
  std::map<Container, Tensor> buffers_;
};

/// So that it is not taken for one of the example's items.
HostValue without_handles(HostValue value) {
  value.handle = -1;
  for (HostValue& item : value.items) item = without_handles(item);
  return value;
}

/// The parameters that so many values go to, in order.
std::vector<std::string> positional_names(const Compiler& compiler, ReadRequest request,
                                          const ReadOptions& given) {
  const auto read = [&] { return python_format(compiler).read(request, compiler.registry()); };
  try {
    return read().positional_names;
  } catch (const Error& error) {
    if (error.diagnostic().message.find("() takes at most") != std::string::npos)
      fail(error.diagnostic().where, "{}() returns {} values, but {}", example_function,
           request.positional.size(), error.diagnostic().message);
    if (!lacks_arguments(error)) throw;
    for (const auto& [name, value] : given.request(request.path).keywords)
      if (error.diagnostic().message.find(format("'{}'", name)) != std::string::npos)
        request.keywords.emplace_back(name, without_handles(value));
  }
  return read().positional_names;
}

/// A tuple or a list holds the arguments in order, and a dict may hold them by name.
void add_example(const Compiler& compiler, const std::string& path, ReadOptions& reading,
                 Elements elements) {
  using enum HostValue::Kind;
  const Made made(compiler, path, {.entry = example_function}, elements);
  const HostValue& returned = made.value();
  ReadRequest request{.path = path, .entry = reading.entry, .strict = reading.strict != false};
  const auto read = [&] { return python_format(compiler).read(request, compiler.registry()); };
  for (std::size_t k = 0; returned.kind == dict && k < returned.keys.size(); ++k)
    request.keywords.emplace_back(returned.keys[k], returned.items[k]);
  try {
    if (!request.keywords.empty()) read();
  } catch (const Error& error) {
    // Other arguments may come from elsewhere, and any other error arises again.
    if (error.exception() == "TypeError" && !lacks_arguments(error)) request.keywords.clear();
  }
  if (request.keywords.empty()) {
    const bool is_sequence = returned.kind == tuple || returned.kind == list;
    request.positional = is_sequence ? returned.items : std::vector{returned};
    const std::vector<std::string> names = positional_names(compiler, request, reading);
    for (std::size_t k = 0; k < names.size(); ++k)
      request.keywords.emplace_back(names[k], request.positional[k]);
  }
  for (const auto& [name, value] : request.keywords) {
    const bool is_given = reading.compounds.contains(name) || find(reading.inputs, name) != nullptr;
    if (!is_given) made.add_to(reading, name, value);
  }
}

}  // namespace

Tensor blank(DType dtype, std::vector<std::int64_t> shape) {
  double wanted = size_of(dtype);
  for (const std::int64_t extent : shape) wanted *= static_cast<double>(extent);
  const auto bytes = static_cast<std::size_t>(std::min(wanted, most_bytes)) + 1;
  void* memory =
      ::mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED || wanted > most_bytes)
    fail("an array of {}[{}] is too large: the limit is 10 TB, or the address space that is left",
         numpy_name(dtype), join(shape));
  std::vector<std::int64_t> strides = Tensor::row_major_strides(shape);
  return {dtype, memory, std::move(shape), std::move(strides),
          std::shared_ptr<void>(memory, [bytes](void* start) { ::munmap(start, bytes); })};
}

Made::Made(const Compiler& compiler, const std::string& path, const ReadOptions& maker,
           Elements elements) {
  const Specialisation read =
      python_format(compiler).read(maker.request(path), compiler.registry());
  Describer describer(read);
  if (elements == Elements::computed) {
    for (Result& result : compiler.compile(read.program).call(maker.inputs)) {
      // It lies in an argument.
      if (!result.value.owner) result.value.owner = std::make_shared<NamedTensors>(maker.inputs);
      items_.push_back(result.value);
    }
  } else {
    Outliner outliner(read.program, maker.inputs);
    for (const Return::Item& item : describer.items) items_.push_back(outliner.of(item));
  }
  value_ = describer.next(items_);
}

void Made::add_to(ReadOptions& reading, const std::string& name, const HostValue& part) const {
  const auto add = [&](const std::string& path, const HostValue& value, const auto& self) -> void {
    if (value.handle >= 0 && find(reading.inputs, path) == nullptr)
      reading.inputs.emplace_back(path, items_.at(value.handle));
    if (value.handle >= 0) reading.spares.erase(path);
    for (std::size_t k = 0; k < value.items.size(); ++k)
      self(format("{}.{}", path, value.keys.empty() ? text_of(k) : value.keys[k]), value.items[k],
           self);
  };
  add(name, part, add);
  if (part.handle < 0) reading.compounds[name] = part;
}

NamedTensors laid_out_for(const Program& program, NamedTensors inputs) {
  for (const auto& [a, b] : program.overlaps)
    if (program.body.effects().writes.contains(a) || program.body.effects().writes.contains(b))
      fail(
          "'{}' and '{}' share memory and one is written, which copies in a file would not "
          "repeat; pass a copy of one",
          a, b);
  for (auto& [name, input] : inputs) {
    const auto found = std::ranges::find(program.parameters, name, name_of);
    const auto* array =
        found == program.parameters.end() ? nullptr : std::get_if<Container>(&*found);
    if (array == nullptr || !array->layout().order || input.rank() != array->rank()) continue;
    const Layout wanted =
        Layout::dense({input.shape.begin(), input.shape.end()}, *array->layout().order);
    std::vector<std::int64_t> strides;
    for (const Sym& stride : wanted.strides) strides.push_back(stride.constant().value());
    if (strides == input.strides) continue;
    Tensor copy = Tensor::zeros(input.dtype, input.shape);
    copy.strides = strides;
    copy_elements(input, copy);
    input = copy;
  }
  return inputs;
}

bool has_example(const Compiler& compiler, const std::string& path) {
  return extension_of(path) == "py" &&
         !python_format(compiler).entry({.path = path, .entry = example_function}).empty();
}

bool lacks_arguments(const Error& error) {
  return error.diagnostic().message.find("is missing a required argument") != std::string::npos;
}

std::string entry_of(const Compiler& compiler, const std::string& path,
                     const ReadOptions& reading) {
  if (!reading.entry.empty() || extension_of(path) != "py") return reading.entry;
  ReadRequest request = reading.request(path);
  for (auto& [name, value] : request.keywords)
    if (!reading.spares.contains(name)) name = name.substr(0, name.find('.'));
  return python_format(compiler).entry(request);
}

Program read_with_example(const Compiler& compiler, const std::string& path, ReadOptions& reading,
                          Elements elements) {
  const auto read = [&] {
    Program program = compiler.read(path, reading);
    reading.drop_unused(program);
    return program;
  };
  try {
    return read();
  } catch (const Error& error) {
    // A part of an argument, such as "options.dt", has a meaning only beside the example's.
    const bool is_about_part = error.exception() == "TypeError" &&
                               std::ranges::any_of(reading.inputs, [&](const auto& input) {
                                 const std::size_t dot = input.first.find('.');
                                 return dot != std::string::npos &&
                                        !reading.compounds.contains(input.first.substr(0, dot));
                               });
    if (!(lacks_arguments(error) || is_about_part) || !has_example(compiler, path)) throw;
  }
  reading.entry = entry_of(compiler, path, reading);
  add_example(compiler, path, reading, elements);
  return read();
}

}  // namespace triode::driver
