#include "example.hpp"

#include "arguments.hpp"

namespace triode::server {
namespace {

/// Stands in for an extent or a number that only running inputs() would tell.
constexpr std::int64_t unknown = 64;

/// Describes what a program returns as a host would. An item's position is its handle.
class Describer {
 public:
  explicit Describer(const Specialisation& maker) : forms_(maker.forms) {
    const Region& body = maker.program.body;
    int returns = 0;
    walk(body, [&](const Op& op) { returns += op.as<Return>() != nullptr ? 1 : 0; });
    if (returns != 1 || body.ops().back().as<Return>() == nullptr)
      fail("{}() must end by returning the arguments, in one place", Example::function);
    items_ = body.ops().back().as<Return>()->items;
  }

  HostValue next(std::vector<int> place = {}) {
    const int handle = static_cast<int>(outlines.size());
    const Return::Item& item = items_.at(handle);
    outlines.emplace_back();
    const auto found = std::ranges::find(forms_, place, &ResultForm::place);
    const ResultForm form = found == forms_.end() ? ResultForm{place, item.kind} : *found;
    if (form.kind == ResultForm::Kind::text && item.scalar->constant())
      return {.kind = HostValue::Kind::text,
              .text = form.keys.at(item.scalar->constant()->integer)};
    if (form.kind != ResultForm::Kind::plain && form.kind != ResultForm::Kind::dict)
      fail(
          "{}() may return arrays, numbers, fixed strings and None, also in plain tuples, dicts "
          "and lists of a fixed length; {} is something else",
          Example::function, place.empty() ? "its result" : format("its value {}", place[0] + 1));
    if (item.kind == ResultKind::none) return {.kind = HostValue::Kind::none};
    if (item.array || item.scalar) return host_value(outlines[handle] = outline_of(item), handle);

    using enum HostValue::Kind;
    const bool is_dict = form.kind == ResultForm::Kind::dict;
    HostValue value{.kind = is_dict                         ? dict
                            : item.kind == ResultKind::list ? list
                                                            : tuple,
                    .keys = form.keys};
    for (place.push_back(0); place.back() < item.length; ++place.back())
      value.items.push_back(next(place));
    return value;
  }

  std::vector<Tensor> outlines;

 private:
  static Tensor outline_of(const Return::Item& item) {
    if (item.scalar)
      return Tensor::of(
          item.scalar->constant().value_or(Scalar::of(unknown).cast(item.scalar->dtype())));
    std::vector<std::int64_t> shape;
    for (const Sym& extent : item.array->shape())
      shape.push_back(extent.constant().value_or(unknown));
    return blank(item.array->dtype(), shape);
  }

  const std::vector<ResultForm>& forms_;
  std::vector<Return::Item> items_;
};

using Keywords = std::vector<std::pair<std::string, HostValue>>;

/// A tuple or a list holds the arguments in order, and a dict may hold them by name.
Keywords by_name(const HostValue& returned, ReadRequest request, const Registry& registry) {
  const auto& python = registry.get<Format>("py");
  if (returned.kind == HostValue::Kind::dict) {
    for (std::size_t k = 0; k < returned.keys.size(); ++k)
      request.keywords.emplace_back(returned.keys[k], returned.items[k]);
    try {
      python.read(request, registry);
      return request.keywords;
    } catch (const Error& error) {
      if (error.exception() != "TypeError") throw;
    }
    request.keywords.clear();
  }
  const bool is_sequence =
      returned.kind == HostValue::Kind::tuple || returned.kind == HostValue::Kind::list;
  request.positional = is_sequence ? returned.items : std::vector{returned};
  const std::vector<std::string> names = python.read(request, registry).positional_names;
  Keywords keywords;
  for (std::size_t k = 0; k < names.size(); ++k)
    keywords.emplace_back(names[k], request.positional[k]);
  return keywords;
}

/// Null unless `path` names `value` or a part of it, as "grid.0" or "options.dt" would.
HostValue* part_named(const std::string& path, const std::string& name, HostValue& value) {
  if (path == name) return &value;
  for (std::size_t k = 0; k < value.items.size(); ++k) {
    const std::string key = value.keys.empty() ? text_of(k) : value.keys[k];
    if (HostValue* part = part_named(path, format("{}.{}", name, key), value.items[k])) return part;
  }
  return nullptr;
}

void set_keyword(Keywords& keywords, const std::string& path, const HostValue& value) {
  for (auto& [name, whole] : keywords)
    if (HostValue* part = part_named(path, name, whole)) return void(*part = value);
  keywords.emplace_back(path, value);
}

}  // namespace

Example::Example(const Compiler& compiler, const std::string& file, const ReadOptions& given) {
  const Registry& registry = compiler.registry();
  const auto& python = registry.get<Format>("py");
  const Specialisation maker = python.read({.path = file, .entry = function}, registry);
  Describer describer(maker);
  const HostValue returned = describer.next();
  maker_ = maker.program;
  outlines_ = std::move(describer.outlines);

  ReadRequest request{.path = file, .entry = given.entry, .strict = given.strict != false};
  request.keywords = by_name(returned, request, registry);
  request.spares = given.spares;
  request.differentiated = !given.grad.empty();
  int handle = static_cast<int>(outlines_.size());
  for (const auto& [name, input] : given.inputs)
    set_keyword(request.keywords, name, host_value(input, handle++));
  const Specialisation entry = python.read(request, registry);
  program_ = given.grad.empty() ? entry.program : compiler.gradient(entry.program, given.grad);
  for (std::size_t k = 0; k < entry.inputs.size(); ++k)
    if (const int item = entry.inputs[k]; item >= 0 && item < std::ssize(outlines_))
      uses_.push_back({name_of(program_.parameters[k]), static_cast<std::size_t>(item)});
}

NamedTensors Example::outlines() const {
  NamedTensors arguments;
  for (const auto& [parameter, item] : uses_) arguments.emplace_back(parameter, outlines_[item]);
  return arguments;
}

NamedTensors Example::values(const Compiler& compiler) const {
  const std::vector<Result> results = compiler.compile(maker_).call({});
  NamedTensors arguments;
  for (const auto& [parameter, item] : uses_)
    arguments.emplace_back(parameter, results.at(item).value);
  return arguments;
}

}  // namespace triode::server
