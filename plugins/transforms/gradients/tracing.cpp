// The module `triode` in compiled code: the primitives that write the requests of marks.hpp, on
// which the files in python/ build `grad` and the rest. They take tuples of arrays and numbers.

#include <triode/plugin/functions.hpp>

#include "control.hpp"
#include "draft.hpp"
#include "marks.hpp"

namespace triode::gradients {
namespace {

using Args = std::span<const Value>;
using Derivative = Tracer::Derivative;

constexpr const char* python_source =
#include "functions.inc"
    ;

const std::vector<Value>& items_of(const Value& tuple) { return *tuple.items(); }

Window window_of(Tracer& t, const Value& leaf) {
  if (const auto* array = leaf.as<Array>()) return t.store(*array).window();
  if (!leaf.as<Number>()) t.refuse("{} has no derivative", leaf);
  const Memlet scalar{t.temporary(leaf.as<Number>()->dtype())};
  t.emit(Tasklet{scalar, leaf.as<Number>()->expr});
  return scalar_window(scalar);
}

void add_inputs(Tracer& t, const Value& leaves, Call& call) {
  for (const Value& leaf : items_of(leaves)) call.inputs.push_back(window_of(t, leaf));
}

/// New values like the leaves. With `exactly`, they also keep their names, and are as writeable and
/// as weakly typed.
Value add_outputs(Tracer& t, const Value& leaves, Call& call, bool exactly = false) {
  std::vector<Value> results;
  const std::string hint = t.hint;
  for (const Value& leaf : items_of(leaves)) {
    if (const auto* array = leaf.as<Array>()) {
      if (exactly) t.hint = array->window().memlet.container.name();
      const Array like = t.allocate(array->dtype(), array->shape(), array->order());
      call.outputs.push_back(like.window());
      results.emplace_back(exactly && !array->writeable() ? like.read_only() : like);
    } else {
      const Number& number = *leaf.as<Number>();
      if (exactly && number.expr.load()) t.hint = number.expr.load()->container.name();
      call.outputs.push_back(scalar_window({t.temporary(number.dtype())}));
      results.emplace_back(Number{Expr(call.outputs.back().memlet), exactly && number.python});
    }
    t.hint = hint;
  }
  return Value::tuple(std::move(results));
}

Call ordered(const char* kind) { return {kind, {}, {}, {}, true}; }

/// Calls function() with other derivatives being taken.
Value call_under(Tracer& t, std::vector<Derivative> derivatives, const Value& function) {
  struct Restore {
    Tracer& tracer;
    std::vector<Derivative> old;
    ~Restore() { tracer.derivatives = std::move(old); }
  };
  const Restore restore{t, std::exchange(t.derivatives, std::move(derivatives))};
  return t.call(function, {});
}

Value inside(Tracer& t, Args a) {
  std::vector<Derivative> more = t.derivatives;
  more.push_back(*a[0].as<std::string>() == "forward" ? Derivative::forward : Derivative::reverse);
  return call_under(t, std::move(more), a[1]);
}

Value outside(Tracer& t, Args a) {
  return call_under(t, {t.derivatives.begin(), t.derivatives.end() - 1}, a[0]);
}

Value levels(Tracer& t, Args) {
  std::vector<Value> modes;
  for (const Derivative mode : t.derivatives)
    modes.emplace_back(std::string(mode == Derivative::forward ? "forward" : "reverse"));
  return Value::tuple(std::move(modes));
}

/// Gives the token and the copies.
Value begin(Tracer& t, Args a) {
  t.settle();
  Call call = ordered(node::independent);
  call.attributes["level"] = std::to_string(t.derivatives.size());
  if (t.derivatives.back() == Derivative::forward) call.attributes["mode"] = "forward";
  if (a[2].as<Number>()->expr == Expr::condition(1)) call.attributes["silent"] = "";
  add_inputs(t, a[0], call);
  add_inputs(t, a[1], call);
  const Array token(t.declare(Container::temporary("derivative", DType::b8)));
  call.outputs.push_back(token.window());
  const Value copies = add_outputs(t, a[0], call, true);
  t.emit(call);
  return Value::tuple({token, copies});
}

/// The arrays that the function has written go back to the caller's.
void write_back(Tracer& t, const Container& token, const Value& leaves, const Value& copies) {
  const Region block = Builder::region_of(t.block());
  const std::span<const int> marks = block.users(token);
  if (marks.size() < 2 || !as_node(block.ops()[marks.front()], node::independent))
    t.refuse("the type of an argument depends on the path taken; convert it to one type");
  const Region function(
      {block.ops().begin() + marks.front() + 1, block.ops().begin() + marks.back()});
  for (std::size_t k = 0; k < items_of(leaves).size(); ++k) {
    const auto* array = items_of(leaves)[k].as<Array>();
    if (array == nullptr) continue;
    const Array& copy = *items_of(copies)[k].as<Array>();
    const Container root = array->window().memlet.container.root();
    const bool is_written = may_write(function, copy.window().memlet.container);
    const auto is_twin = [&](const Value& other) {
      return &other != &items_of(leaves)[k] && other.as<Array>() && other.as<Array>()->is(*array);
    };
    const bool is_whole = array->shape() == root.shape();
    if (is_whole && (may_write(function, root) ||
                     (is_written && (function.effects().touches(root) ||
                                     std::ranges::any_of(items_of(leaves), is_twin)))))
      t.refuse("'{}' reaches the function in two ways, and is written; pass a copy", root);
    if (is_written)
      t.nest(Nest::Kind::map, array->shape(), array->order(), [&](const Index& index) {
        t.emit(Tasklet{array->element(index), copy.at(index)});
      });
  }
}

/// Gives the results, and in forward mode their tangents.
Value end(Tracer& t, Args a) {
  t.settle();
  Call call = ordered(node::dependent);
  call.attributes["open_rounding"] = "";
  call.inputs.push_back(window_of(t, a[0]));
  add_inputs(t, a[1], call);
  const Value results = add_outputs(t, a[1], call);
  const Value tangents =
      t.derivatives.back() == Derivative::forward ? add_outputs(t, a[1], call) : Value();
  t.emit(call);
  write_back(t, call.inputs.front().memlet.container, a[2], a[3]);
  return Value::tuple({results, tangents});
}

Value pull(Tracer& t, Args a) {
  t.settle();
  Call call = ordered(node::pull_back);
  call.inputs.push_back(window_of(t, a[0]));
  add_inputs(t, a[1], call);
  Value gradients = add_outputs(t, a[2], call);
  t.emit(call);
  return gradients;
}

/// Of two arrays or two numbers of one shape.
Value marked(Tracer& t, const Value& value, const Value& surrogate, int level) {
  const auto mark = [level](const Expr& x, const Expr& s) {
    return with_derivative(x, s.cast(x.dtype()), level);
  };
  const auto element = [](const Value& leaf, const Index& index) {
    return leaf.as<Array>() ? leaf.as<Array>()->at(index) : leaf.as<Number>()->expr;
  };
  if (const auto* number = value.as<Number>())
    return Number{t.hold(mark(number->expr, element(surrogate, {}))), number->python};
  const Array& array = *value.as<Array>();
  return t.compute(array.dtype(), array.shape(), array.order(), [&](const Index& index) {
    return mark(array.at(index), element(surrogate, index));
  });
}

/// The results, whose adjoints at that level go through rule(cotangents) to the arguments.
Value custom(Tracer& t, Args a) {
  t.settle();
  const auto level =
      static_cast<int>(a[0].as<Number>()->expr.constant().value_or(Scalar{}).integer);
  const auto of_level = [&](const char* kind) {
    Call call = ordered(kind);
    call.attributes["level"] = std::to_string(level);
    return call;
  };
  Call start = of_level(node::custom_rule);
  add_inputs(t, a[1], start);
  const Value links = add_outputs(t, a[2], start);
  const std::vector<Window> linked = start.outputs;
  const Memlet taken{t.temporary(DType::b8)};
  start.outputs.insert(start.outputs.begin(), scalar_window(taken));
  t.emit(start);
  if (!a[3].is_none())
    t.branch(Expr(taken), [&] {
      Call read = of_level(node::read_adjoint), add = of_level(node::add_adjoint);
      read.inputs = read.outputs = add.inputs = add.outputs = linked;
      const Value cotangents = add_outputs(t, a[2], read);
      t.emit(read);
      const Value gradients = t.call(a[3], {{cotangents}});
      for (std::size_t k = 0; k < start.inputs.size(); ++k) {
        add.inputs.push_back(start.inputs[k]);
        add.inputs.push_back(window_of(t, items_of(gradients).at(k)));
      }
      t.emit(add);
      t.settle();
    });
  std::vector<Value> results;
  for (std::size_t k = 0; k < linked.size(); ++k)
    results.push_back(marked(t, items_of(a[2])[k], items_of(links)[k], level));
  return Value::tuple(std::move(results));
}

/// The tuple of function(k) for each k below a number, which the program then serves alone.
Value unrolled(Tracer& t, Args a) {
  constexpr std::int64_t most_items = 1000;
  const Sym* size = a[0].as<Number>()->expr.symbolic();
  const std::optional<std::int64_t> count = size ? t.pin(*size) : std::nullopt;
  if (!count || *count > most_items)
    t.refuse("a list that has a derivative needs a fixed length of at most {}; use an array",
             most_items);
  std::vector<Value> items;
  for (std::int64_t k = 0; k < *count; ++k) items.push_back(t.call(a[1], {{Value::integer(k)}}));
  return Value::tuple(std::move(items));
}

struct Module final : Functions {
  static constexpr auto name = "triode";
  static constexpr auto help = "grad, value_and_grad, vjp, jvp, stop_gradient and custom_vjp";

  std::optional<Definition> find(const std::string& qualified_name) const override {
    static const std::map<std::string, Native> natives{
        {"triode._inside", {"mode, function", inside}},
        {"triode._outside", {"function", outside}},
        {"triode._levels", {"", levels}},
        {"triode._begin", {"leaves, tangents, silent", begin}},
        {"triode._end", {"token, results, leaves, copies", end}},
        {"triode._pull_back", {"token, cotangents, leaves", pull}},
        {"triode._custom", {"level, arguments, results, rule", custom}},
        {"triode._unrolled", {"count, function", unrolled}},
        {"triode._with_derivative", {"value, surrogate", [](Tracer& t, Args a) {
                                       return marked(t, a[0], a[1], every_level);
                                     }}}};
    const auto found = natives.find(qualified_name);
    return found == natives.end() ? std::nullopt : std::optional<Definition>(found->second);
  }

  std::vector<Source> sources() const override { return {{name, python_source, true}}; }
};

TRIODE_PLUGIN(Module)

}  // namespace
}  // namespace triode::gradients
