// What `dace.something` means, and the symbols' placeholders.

#include "../../dace/maps.hpp"
#include "../builtins/builtins.hpp"
#include "../evaluator/evaluator.hpp"
#include "../host/inputs.hpp"
#include "../modules/modules.hpp"
#include "../numbers/numbers.hpp"
#include "dace_dialect.hpp"

namespace triode::python {
namespace {

using Args = std::span<const Value>;

constexpr std::string_view library =
#include "dace_library.inc"
    ;

Value marked_range(Evaluator& e, Args bounds, const char* mark) {
  Iterable items = e.iterate(e.call("builtins.range", {bounds.begin(), bounds.end()}));
  items.schedule = mark;
  return make_object<Iterable>(std::move(items));
}

const dace::Stream& stream_of(Evaluator& e, const Value& value) {
  if (!value.as<StreamObject>()) e.refuse("{} is not a stream", value);
  return value.as<StreamObject>()->stream;
}

DType dtype_of(Evaluator& e, const Value& value) {
  return *e.call("numpy.dtype", {value}).as<DType>();
}

Value push(Evaluator& e, Args a) {
  const dace::Stream& stream = stream_of(e, a[0]);
  if (!a[1].as<Number>()) e.refuse("a stream takes numbers, not {}", a[1]);
  stream.push(e, a[1].as<Number>()->expr.cast(stream.dtype()));
  return {};
}

const std::map<std::string_view, Intrinsic> intrinsics{
    {"first_index",
     {"start, stop, step",
      [](Evaluator& e, Args a) { return marked_range(e, a, dace::first_index); }}},
    {"further_index",
     {"start, stop, step",
      [](Evaluator& e, Args a) { return marked_range(e, a, dace::further_index); }}},
    {"parrange",
     {"*bounds",
      [](Evaluator& e, Args a) { return marked_range(e, *a[0].items(), dace::first_index); }}},
    {"define_stream",
     {"dtype=float, buffer_size=1",
      [](Evaluator& e, Args a) {
        return make_object<StreamObject>(dace::Stream(e, e.hint, dtype_of(e, a[0])));
      }}},
    {"push", {"stream, value", push}},
    {"pop",
     {"stream", [](Evaluator& e, Args a) { return Value(Number{stream_of(e, a[0]).pop(e)}); }}},
    {"size",
     {"stream",
      [](Evaluator& e, Args a) {
        return Value(Number{e.hold(stream_of(e, a[0]).size()), true});
      }}},
};

}  // namespace

std::string dialect_name(const std::string& qualified) {
  const bool is_ours = qualified.starts_with("dace.") || qualified.starts_with("triode.");
  return is_ours ? qualified.substr(qualified.rfind('.') + 1) : "";
}

std::optional<Functions::Definition> DaceDialect::definition(const std::string& qualified) {
  if (current && qualified == "numpy._ufunc_outer") return member("outer");
  if (current && qualified == "numpy.tensordot") return member("tensordot");
  const std::string name = dialect_name(qualified);
  return name.empty() ? std::nullopt : member(name);
}

std::optional<Functions::Definition> DaceDialect::member(const std::string& name) {
  if (const auto dtype = parse_dtype(name == "bool_" ? "bool" : name)) return Value(*dtype);
  if (intrinsics.contains(name)) return intrinsics.at(name).native();
  if (name == "symbol")
    return Native{"name=None, dtype=None, **assumptions", [this](Tracer&, Args a) {
                    const std::string* own = a[0].is_none() ? &e_.hint : a[0].as<std::string>();
                    if (own == nullptr) e_.refuse("a symbol's name is a string, not {}", a[0]);
                    const DType type = a[1].is_none() ? DType::i64 : dtype_of(e_, a[1]);
                    return resolved(Number{placeholder(*own, type), is_integer(type)});
                  }};
  if (name == "Array")
    return Native{"dtype, shape, **layout",
                  [this](Tracer&, Args a) { return array_type(dtype_of(e_, a[0]), a[1]); }};
  if (name == "program")
    return Native{"function, **options", [this](Tracer&, Args a) {
                    return a[0].as<Function>()
                               ? make_object<Function>(as_program(*a[0].as<Function>(), nullptr))
                               : a[0];
                  }};
  return name == "np" ? std::nullopt
                      : e_.modules().member(e_.modules().library_module("dace", library), name);
}

Value DaceDialect::from_text(const std::string& text) {
  Scope scope{.variables = {{"dace", Builtin{"dace"}}}, .library = true};
  Frame frame{&scope};
  const Setting inside(e_.frame, &frame);
  // A power of symbols cannot stand on placeholders, so it is computed at each use.
  const Setting symbols(current, text.find("**") == std::string::npos ? nullptr : current);
  return e_.evaluate(
      python::parse(std::make_shared<const SourceFile>(SourceFile{"<type>", text}))[0][0]);
}

std::optional<Value> DaceDialect::received(const HostValue& value, const std::string& name) {
  if (value.kind == HostValue::Kind::library && value.text.starts_with('='))
    return from_text(value.text.substr(1));
  if (value.kind == HostValue::Kind::object && value.text == "dace.program")
    return e_.inputs().receive(e_.request().host->attribute(value.handle, "f"), name);
  return std::nullopt;
}

std::optional<Value> DaceDialect::attribute(const Value& object, const std::string& name) const {
  if (!object.as<StreamObject>()) return std::nullopt;
  return Builtin{"dace." + name, {object}};
}

std::optional<Value> DaceDialect::subscript(const Value& object, const Value& key) {
  if (!object.as<DType>()) return std::nullopt;
  return array_type(*object.as<DType>(), key);
}

std::optional<Value> DaceDialect::reserved(const std::string& name) const {
  return name == module_name ? std::optional<Value>(Builtin{"dace"}) : std::nullopt;
}

std::optional<Value> DaceDialect::undeclared(const std::string& name) const {
  static const NameSet maths{"acos", "asin", "atan", "atan2", "ceil", "cos",
                             "cosh", "exp",  "fabs", "floor", "log",  "log10",
                             "log2", "sin",  "sinh", "sqrt",  "tan",  "tanh"};
  if (current == nullptr) return std::nullopt;
  if (name == "parrange") return Builtin{"dace." + name};
  return maths.contains(name) ? std::optional<Value>(Builtin{"numpy." + name}) : std::nullopt;
}

Value DaceDialect::array_type(DType dtype, const Value& extents) {
  Shape shape;
  for (const Value& extent : extents.items() ? *extents.items() : std::vector{extents}) {
    const auto* number = extent.as<Number>();
    const std::optional<Sym> size = number ? number->expr.as_size() : std::nullopt;
    if (!size) e_.refuse("an extent is made of integers and symbols, and this is {}", extent);
    shape.push_back(*size);
  }
  return make_object<ArrayType>(dtype, std::move(shape));
}

Expr DaceDialect::placeholder(const std::string& name, DType dtype) {
  const Expr fresh =
      is_integer(dtype) ? Expr(Sym(Symbol(name))) : Expr(Memlet{Container::temporary(name, dtype)});
  // The dialect's ints are the machine's, so no formula of its symbols counts as overflowing.
  if (fresh.symbolic()) e_.numbers().ranges.note(*fresh.symbolic()->symbol(), Interval{-1, 1});
  return placeholders_.try_emplace(name, fresh).first->second;
}

/// One that no call has given a value becomes a parameter of the entry.
Expr DaceDialect::value_of(const std::string& name, bool may_declare_size) {
  Call* call = current;
  while (!call->symbols.contains(name) && call->caller != nullptr) call = call->caller;
  if (call->symbols.contains(name)) return call->symbols.at(name);
  const std::string own = e_.inputs().parameter_name(name);
  const Expr& model = placeholders_.at(name);
  if (model.symbolic())
    return call->symbols
        .emplace(name, Expr(Sym(may_declare_size ? e_.size_parameter(own, {})
                                                 : e_.index_parameter(own, {}))))
        .first->second;
  const Container scalar(Container::Role::argument, own, model.dtype());
  e_.program.parameters.emplace_back(scalar);
  return call->symbols.emplace(name, Expr(Memlet{scalar})).first->second;
}

Sym DaceDialect::resolved(const Sym& value) {
  return value.substitute([&](const Symbol& symbol) -> std::optional<Sym> {
    const auto found = placeholders_.find(symbol.name());
    if (found == placeholders_.end() || found->second != Expr(Sym(symbol))) return std::nullopt;
    return *value_of(symbol.name()).symbolic();
  });
}

Value DaceDialect::resolved(const Value& value) {
  if (current == nullptr || placeholders_.empty()) return value;
  if (const auto* number = value.as<Number>()) {
    const Expr& expr = number->expr;
    if (const Sym* known = expr.symbolic())
      return Number{
          expr.dtype() == DType::b8 ? Expr::condition(resolved(*known)) : Expr(resolved(*known)),
          number->python};
    const auto found =
        expr.load() ? placeholders_.find(expr.load()->container.name()) : placeholders_.end();
    return found != placeholders_.end() && found->second == expr
               ? Number{value_of(found->first).cast(expr.dtype())}
               : value;
  }
  const auto* items = value.as<Sequence>() ? value.items() : nullptr;
  if (items == nullptr) return value;
  std::vector<Value> parts;
  for (const Value& item : *items) parts.push_back(item.as<Number>() ? resolved(item) : item);
  const auto is_same = [](const Value& a, const Value& b) {
    return !a.as<Number>() || identical(a, b);
  };
  return std::ranges::equal(parts, *items, is_same)
             ? value
             : Value::sequence(value.as<Sequence>()->kind, std::move(parts));
}

std::optional<Value> DaceDialect::find(const std::string& name) {
  for (const Scope* level = &e_.scope(); level != nullptr; level = level->parent) {
    const auto found = level->variables.find(name);
    if (level->locals.contains(name) &&
        (found == level->variables.end() || found->second.as<Unbound>()))
      return std::nullopt;
    if (found != level->variables.end()) break;
  }
  try {
    return e_.lookup(name);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace triode::python
