// Storage, failures, foreign code and results.

#include <triode/host/emitter.hpp>

namespace triode::host {
namespace {

constexpr std::int64_t stack_bytes = 8192;

}  // namespace

void Emitter::raise(std::string_view exception, std::string_view message, const Span& span,
                    const std::vector<Expr>& values) {
  may_fail_ = true;
  out_.line("return fail(call, {{}, {}, {}}{});", quote(exception), quote(message), position(span),
            join(values, "", [&](const Expr& value) { return ", " + scalar(value); }));
}

std::string Emitter::scalar(const Expr& value) const {
  return format("Scalar<{}>{{}, {}}", value.dtype(), static_cast<int>(value.dtype()),
                print_(value));
}

std::string Emitter::storage(const Container& container) const {
  const auto found = storage_.find(container.root());
  return found == storage_.end() ? "Storage()" : found->second;
}

void Emitter::declare(const Container& local, const Region& owner, const Span& span) {
  const std::string name = print_.names.define(local);
  const DType type = stored(local.dtype());
  if (is_variable(local, owner)) {
    print_.variables[local] = name;
    return out_.line("{} {}{};", type, name, "{}");
  }
  if (local.role() == Container::Role::temporary && !owner.exposes(local)) {
    const std::int64_t size = product(local.shape()).constant().value_or(0);
    if (size > 0 && size <= stack_bytes / size_of(type)) {
      // Through a pointer, so that a lambda does not capture a copy.
      const std::string elements = print_.names.fresh(name + "_elements");
      out_.line("alignas(64) {} {}[{}], *const {} = {};", type, elements, size, name, elements);
      return;
    }
  }
  const std::string hold = storage_[local] = print_.names.fresh(name + "_storage");
  if (local.role() == Container::Role::carried) {
    out_.line("{}* {} = nullptr;", type, name);
    out_.line("Storage {};", hold);
    return;
  }
  const std::string extents = print_.list(local.shape());
  if (in_parallel_ && !owner.exposes(local)) {
    // A few elements for each point of a map would spend their time in the allocator.
    out_.line("Scratch<{}> {};", type, hold);
    out_.line("auto* const {} = {}.take({});", name, hold, extents);
  } else {
    out_.line("auto* const {} = allocate<{}>({});", name, type, extents);
    out_.line("Storage {}({});", hold, name);
  }
  out_.open("if (!{})", name);
  raise("MemoryError", format("there is no memory for '{}'", local), span, {});
  out_.close();
}

void Emitter::release(const Container& local) {
  if (storage_.contains(local)) out_.line("{}.release();", storage_.at(local));
}

std::string Emitter::operand(const Window& window, const Span& span) const {
  const auto strides = window.strides();
  if (!strides) fail(span, "foreign code needs evenly spaced operands");
  const DType type = window.memlet.container.dtype();
  return format("Array<{}, {}>{{}, ({}*)&{}, {{}}, {{}}, nullptr{}}", stored(type),
                window.dims.size(), static_cast<int>(type), stored(type),
                print_(window.at(Index(window.dims.size()))), print_.list(window.shape()),
                print_.list(*strides), is_on_device(window.memlet.container) ? ", true" : "");
}

std::string Emitter::position(const Span& span) {
  return format("{}, {}, {}, {}", quote(span ? span.file->name : ""), span.line, span.column,
                span.length);
}

/// Under a name that no variable of the user's can hide.
std::string Emitter::declare_routine(const std::string& symbol) {
  const auto [known, fresh] =
      routines_.try_emplace(symbol, format("triode_routine{}", routines_.size()));
  if (fresh)
    functions_ +=
        format("extern \"C\" triode_routine {} __asm__({});\n\n", known->second, quote(symbol));
  return known->second;
}

/// The code is the body of a function of the Arrays in0, in1, ... and out0, ... If it returns
/// false, the exception in the attribute "raises" is raised, with the attribute "message".
/// Whatever it needs at namespace scope is in "declarations", which many calls may share. Without
/// code, "symbol" names a routine, which is also given "text". With both, the code does what the
/// routine would, and may use its library.
void Emitter::foreign(const Call& call, const Span& span) {
  if (call.kind != Call::foreign ||
      !(call.attributes.contains("code") || call.attributes.contains("symbol")))
    fail(span, "the library node '{}' has not been expanded", call.kind);
  std::vector<std::string> parameters;
  std::vector<std::string> operands;
  const auto pass = [&](const std::vector<Window>& windows, const char* stem) {
    for (const Window& window : windows) {
      parameters.push_back(format("auto {}{}", stem, &window - windows.data()));
      operands.push_back(operand(window, span));
    }
  };
  pass(call.inputs, "in");
  pass(call.outputs, "out");
  const auto attribute = [&](const char* key, const char* otherwise) {
    return call.attributes.contains(key) ? call.attributes.at(key) : otherwise;
  };
  if (!call.attributes.contains("code")) {
    const std::string failure = print_.names.fresh("failure");
    may_fail_ = true;
    operands.insert(operands.begin(),
                    {declare_routine(call.attributes.at("symbol")), quote(attribute("text", ""))});
    out_.open("if (const auto* {} = routine({}))", failure, join(operands));
    out_.line("return fail(call, {{}->exception, {}->message, {}});", failure, failure,
              position(span));
    return out_.close();
  }
  if (const std::string needed = attribute("declarations", "");
      functions_.find(needed) == std::string::npos) {
    functions_ += needed + "\n";
    has_foreign_declarations_ = true;
  }
  // A lambda keeps the user's names out of the code's sight.
  out_.open("if (![]({}) -> bool", join(parameters));
  out_.line("{}", call.attributes.at("code"));
  out_.reopen(format("({}))", join(operands)));
  raise(attribute("raises", "MemoryError"), attribute("message", "there is no memory"), span, {});
  out_.close();
}

void Emitter::carry(const Carry& carry) {
  const Names::Scope scope(print_.names);
  std::vector<std::string> assignments;
  out_.open("");
  for (const auto& [target, source] : carry.moves) {
    const std::string data = print_.names.fresh("next_" + target.name());
    const std::string hold = print_.names.fresh(data + "_storage");
    out_.line("auto* const {} = {};", data, print_.names(source));
    out_.line("Storage {} = {};", hold, storage(source));
    assignments.push_back(
        format("{} = {}, {}.swap({});", print_.names(target), data, storage(target), hold));
  }
  for (const std::string& assignment : assignments) out_.line("{}", assignment);
  out_.close();
}

void Emitter::results(const Return& results) {
  if (results_) {
    auto reference = results_->begin();
    for (const Return::Item& item : results.items)
      if (item.scalar) out_.line("{} = {};", *reference++, print_(*item.scalar));
    return out_.line("return;");
  }
  for (const Return::Item& item : results.items) {
    const int kind = static_cast<int>(item.kind);
    if (item.scalar) {
      out_.line("result(call, {}, {});", kind, scalar(*item.scalar));
    } else if (const auto& array = item.array) {
      out_.line("result(call, {}, Array<{}, {}>{{}, {}, {{}}, {{}}, {}.get(){}});", kind,
                stored(array->dtype()), array->rank(), static_cast<int>(array->dtype()),
                print_.names(*array), print_.list(array->shape()), print_.list(array->strides()),
                storage(*array), is_on_device(*array) ? ", true" : "");
    } else {
      out_.line("call->result(call, {}, {}, nullptr);", kind, item.length);
    }
  }
  out_.line("return;");
}

}  // namespace triode::host
