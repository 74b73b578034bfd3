// What `dace.something` means, and the symbols' placeholders.

#include "../../dace/maps.hpp"
#include "../evaluator.hpp"
#include "../numbers/numbers.hpp"

namespace triode::python {
namespace {

using Args = std::span<const Value>;

constexpr std::string_view library = R"(
import numpy as np


def define_local(dimensions, dtype=np.float32, strides=None, storage=None, lifetime=None):
    return np.empty(dimensions, dtype)


def ndarray(shape, dtype=np.float64, strides=None, storage=None, lifetime=None):
    return np.empty(shape, dtype)


def define_local_scalar(dtype=np.float32, storage=None, lifetime=None):
    return np.zeros((), dtype)


def scalar(dtype=np.float32, storage=None, lifetime=None):
    return np.zeros(1, dtype)


def unroll(items):
    return items


def nounroll(items):
    return items


def in_program():
    return True


def elementwise(function, x, out=None):
    if out is None:
        return np.vectorize(function, otypes=[x.dtype])(x)
    out[...] = np.vectorize(function, otypes=[out.dtype])(x)


# DaCe takes the slice A[:, 0:1] for a vector. Elsewhere, broadcasting hides the difference.
def outer(ufunc, a, b, /, *, out=None, **options):
    a, b = [x[:, 0] if x.ndim == 2 and x.shape[1] == 1 else x for x in (np.asarray(a), np.asarray(b))]
    return ufunc(a[(..., *[None] * b.ndim)], b, out, **options)


def reduce(function, array, out=None, axis=None, identity=None):
    axes = range(array.ndim) if axis is None else axis if isinstance(axis, (tuple, list)) else (axis,)
    axes = [k % array.ndim for k in axes]
    kept = [k for k in range(array.ndim) if k not in axes]
    shape = [array.shape[k] for k in kept]
    count, depth = 1, 1
    for extent in shape:
        count = count * extent
    for k in axes:
        depth = depth * array.shape[k]
    rows = np.transpose(array, kept + axes).reshape(count, depth)
    start = 1 if identity is None and out is None else 0
    if identity is not None:
        totals = np.full(count, identity, array.dtype if out is None else out.dtype)
    else:
        totals = rows[:, 0].copy() if out is None else out.flatten()
    for i in range(count):
        total = totals[i]
        for k in range(start, depth):
            total = totals.dtype.type(function(total, rows[i, k]))
        totals[i] = total
    if out is None:
        return totals.reshape(shape) if len(kept) > 0 else totals[0]
    out[...] = totals.reshape(out.shape)
)";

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

std::optional<Functions::Definition> Dialect::definition(const std::string& name) {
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
                    return a[0].as<Function>() ? as_program(*a[0].as<Function>(), nullptr) : a[0];
                  }};
  return name == "np" ? std::nullopt : e_.member(e_.library_module("dace", library), name);
}

bool Dialect::is_formula(const std::string& text) { return text.find("**") == std::string::npos; }

Value Dialect::from_text(const std::string& text) {
  Scope scope{.variables = {{"dace", Builtin{"dace"}}}, .library = true};
  Evaluator::Frame frame{&scope};
  const Evaluator::Setting inside(e_.frame_, &frame);
  const Evaluator::Setting symbols(current, is_formula(text) ? nullptr : current);
  return e_.evaluate(
      python::parse(std::make_shared<const SourceFile>(SourceFile{"<type>", text}))[0][0]);
}

std::optional<Value> Dialect::undeclared(const std::string& name) const {
  static const NameSet maths{"acos", "asin", "atan", "atan2", "ceil", "cos",
                             "cosh", "exp",  "fabs", "floor", "log",  "log10",
                             "log2", "sin",  "sinh", "sqrt",  "tan",  "tanh"};
  if (current == nullptr) return std::nullopt;
  if (name == "parrange") return Builtin{"dace." + name};
  return maths.contains(name) ? std::optional<Value>(Builtin{"numpy." + name}) : std::nullopt;
}

Value Dialect::array_type(DType dtype, const Value& extents) {
  Shape shape;
  for (const Value& extent : extents.items() ? *extents.items() : std::vector{extents}) {
    const auto* number = extent.as<Number>();
    const std::optional<Sym> size = number ? number->expr.as_size() : std::nullopt;
    if (!size) e_.refuse("an extent is made of integers and symbols, and this is {}", extent);
    shape.push_back(*size);
  }
  return make_object<ArrayType>(dtype, std::move(shape));
}

Expr Dialect::placeholder(const std::string& name, DType dtype) {
  const Expr fresh =
      is_integer(dtype) ? Expr(Sym(Symbol(name))) : Expr(Memlet{Container::temporary(name, dtype)});
  // The dialect's ints are the machine's, so no formula of its symbols counts as overflowing.
  if (fresh.symbolic()) e_.numbers().ranges.note(*fresh.symbolic()->symbol(), Interval{-1, 1});
  return placeholders_.try_emplace(name, fresh).first->second;
}

/// One that no call has given a value becomes a parameter of the entry.
Expr Dialect::value_of(const std::string& name, bool may_declare_size) {
  Call* call = current;
  while (!call->symbols.contains(name) && call->caller != nullptr) call = call->caller;
  if (call->symbols.contains(name)) return call->symbols.at(name);
  const std::string own = e_.parameter_name(name);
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

Sym Dialect::resolved(const Sym& value) {
  return value.substitute([&](const Symbol& symbol) -> std::optional<Sym> {
    const auto found = placeholders_.find(symbol.name());
    if (found == placeholders_.end() || found->second != Expr(Sym(symbol))) return std::nullopt;
    return *value_of(symbol.name()).symbolic();
  });
}

Value Dialect::resolved(const Value& value) {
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

std::optional<Value> Dialect::find(const std::string& name) {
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
