// Reductions. They stay transparent, a map around a reduce, so that they fuse.

#include <array>

#include <triode/ir/pairwise.hpp>

#include "float_errors.hpp"
#include "memory_order.hpp"

namespace triode::numpy {
namespace {

struct Reduction {
  const char* function;
  const char* ufunc;
  Prim on_numbers;
  Prim on_bools;
};

constexpr std::array<Reduction, 12> reductions{{
    {"sum", "add", Prim::add, Prim::bit_or},
    {"prod", "multiply", Prim::mul, Prim::bit_and},
    {"max", "maximum", Prim::max, Prim::bit_or},
    {"min", "minimum", Prim::min, Prim::bit_and},
    {"nanmax", "fmax", Prim::fmax, Prim::bit_or},
    {"nanmin", "fmin", Prim::fmin, Prim::bit_and},
    {"any", "logical_or", Prim::eq, Prim::bit_or},
    {"all", "logical_and", Prim::eq, Prim::bit_and},
    {nullptr, "logical_xor", Prim::eq, Prim::bit_xor},
    {nullptr, "bitwise_or", Prim::bit_or, Prim::bit_or},
    {nullptr, "bitwise_and", Prim::bit_and, Prim::bit_and},
    {nullptr, "bitwise_xor", Prim::bit_xor, Prim::bit_xor},
}};

bool is_arithmetic(const Reduction& r) {
  return r.on_numbers == Prim::add || r.on_numbers == Prim::mul;
}
bool is_extremum(const Reduction& r) {
  return r.on_numbers >= Prim::min && r.on_numbers <= Prim::fmax;
}

DType default_type(const Reduction& r, DType operand) {
  if (r.on_numbers == Prim::eq) return DType::b8;
  if (!is_arithmetic(r) || is_inexact(operand)) return operand;
  return is_unsigned(operand) ? DType::u64 : DType::i64;
}

Prim prim_for(const Reduction& r, DType dtype) {
  if (dtype == DType::b8) return r.on_bools;
  if (r.on_numbers == Prim::fmax && is_integer(dtype)) return Prim::max;
  return r.on_numbers == Prim::fmin && is_integer(dtype) ? Prim::min : r.on_numbers;
}

/// The extents of some axes, and their order in memory among themselves.
std::pair<Shape, Order> part_of(const Array& array, const Order& order,
                                const std::vector<int>& axes) {
  Shape shape;
  for (const int axis : axes) shape.push_back(array.shape()[axis]);
  return {shape, order_among(order, axes)};
}

/// A scalar may be reduced along its first or last axis, though it has none.
std::vector<int> reduced_axes(Tracer& t, const Value& axis, int rank) {
  if (rank > 0 || !axis.as<Number>()) return to_axes(t, axis, rank);
  to_axis(t, axis, 1);
  return {};
}

/// How many of the reduced axes NumPy's innermost loop runs over: the fastest ones, up to the first
/// axis that is kept. Axes of length 1 do not count.
struct InnermostRun {
  std::size_t axes = 0;
  /// The runs that it has instead under a condition which only the call can settle, shortest first.
  std::vector<std::pair<Sym, std::size_t>> longer{};
};

InnermostRun innermost_run(Tracer& t, const Array& array, const Order& order,
                           const std::vector<int>& reduced) {
  InnermostRun run;
  Sym condition = 1;
  std::size_t passed = 0;
  for (auto axis = order.rbegin(); passed < reduced.size(); ++axis) {
    if (std::ranges::count(reduced, *axis) == 0) {
      const Sym is_unit = equal(array.shape()[*axis], 1);
      const std::optional<bool> known = t.decide(is_unit);
      if (known == false) break;
      if (!known) condition = condition && is_unit;
    } else if (condition == 1) {
      run.axes = ++passed;
    } else {
      if (!run.longer.empty() && run.longer.back().first == condition) run.longer.pop_back();
      run.longer.emplace_back(condition, ++passed);
    }
  }
  return run;
}

/// Emits total = prim(total, element) for every index.
void accumulate(Tracer& t, Prim prim, const Memlet& total, const Shape& shape,
                const std::vector<int>& order, const Array::Elements& elements, Nest::Order sums,
                const Builder::Block& outside) {
  const auto update = [&](const Index& index) {
    const Expr value = elements(index);
    // Where every axis has size 1 there is no nest, and then the update is an ordinary one.
    t.emit(t.block() == outside ? Tasklet{total, Expr(prim, {Expr(total), value})}
                                : Tasklet{total, value, prim});
  };
  t.nest(Nest::Kind::reduce, shape, order, update, sums);
}

/// The shapes of NumPy's outer loops and of its innermost one, which has the last `run` axes.
std::pair<Shape, Shape> split_at_run(const Shape& shape, const std::vector<int>& order,
                                     std::size_t run) {
  Shape across = shape;
  Shape along(shape.size(), 1);
  for (const int axis : std::span(order).last(run)) std::swap(across[axis], along[axis]);
  return {across, along};
}

Array::Elements starting_at(const Index& first, const Array::Elements& elements) {
  return [=](Index index) {
    for (std::size_t axis = 0; axis < index.size(); ++axis) index[axis] = index[axis] + first[axis];
    return elements(index);
  };
}

/// NumPy keeps the total of each run in float32, and rounds it to float16 between the runs.
Expr total_of_halves(Tracer& t, Prim prim, const Expr& initial, const Shape& shape,
                     const std::vector<int>& order, std::size_t run,
                     const Array::Elements& elements) {
  const auto loops = split_at_run(shape, order, run);
  const Memlet total{t.temporary(DType::f16)};
  t.emit(Tasklet{total, initial.cast(DType::f16)});
  t.nest(Nest::Kind::loop, loops.first, order, [&](const Index& first) {
    const Expr wide = reduce(t, prim, Expr(total).cast(DType::f32), loops.second, order,
                             starting_at(first, elements),
                             prim == Prim::add ? Nest::Order::pairwise : Nest::Order::library);
    t.emit(Tasklet{total, wide.cast(DType::f16)});
  });
  return Expr(total);
}

/// NumPy sums each run of its innermost loop pairwise, and adds those sums in order.
Expr sum_as_numpy(Tracer& t, const Expr& initial, const Shape& shape, const std::vector<int>& order,
                  std::size_t run, const Array::Elements& elements) {
  Shape across, along;
  std::tie(across, along) = split_at_run(shape, order, run);
  // Less than a vector is added in order, and adding that to zero changes nothing.
  const auto length = t.simplify(product(along)).constant();
  const bool alone = run == order.size() && initial == Expr::number(0, initial.dtype());
  if (length && *length < (alone ? static_cast<int>(pairwise_lanes(initial.dtype())) : 2))
    return reduce(t, Prim::add, initial, shape, order, elements, Nest::Order::library);

  const Memlet total{t.temporary(initial.dtype())};
  t.emit(Tasklet{total, initial});
  const Builder::Block outside = t.block();
  const auto one_run = [&](const Index& first) {
    accumulate(t, Prim::add, total, along, order, starting_at(first, elements),
               Nest::Order::pairwise, outside);
  };
  t.nest(Nest::Kind::reduce, across, order, one_run, Nest::Order::library);
  return Expr(total);
}

struct Request {
  Value a, axis, dtype, out, keepdims, initial, where;
};

/// The mask cuts NumPy's innermost loop into runs whose lengths depend on data.
Value sum_where(Tracer& t, const std::vector<Array>& operands, const Order& loops,
                const std::vector<int>& reduced, std::size_t run, const Expr& initial, bool keep) {
  std::vector<Sym> axes;
  for (const int position : order_among(loops, reduced)) axes.emplace_back(reduced[position]);
  const auto cut = axes.end() - static_cast<std::ptrdiff_t>(run);
  const Quiet quiet(t);
  return t.call(
      "numpy._sum_where",
      {operands[0], operands[1], Value::tuple(Shape(axes.begin(), cut)),
       Value::tuple(Shape(cut, axes.end())), Number{initial}, Value::boolean(Sym::truth(keep))});
}

/// Delivers the total, and then raises for what it has met.
Value finish(Tracer& t, Prim prim, const Array& array, const Request& request, const Value& total) {
  const Value start = request.initial.is_none() ? Value::integer(1) : request.initial;
  const Faults faults =
      rounds(prim, result_type({&total, 1}))
          ? faults_by(t, "numpy._reduction_faults",
                      {total, array, request.axis, request.keepdims, start, request.where,
                       Value::boolean(Sym::truth(prim == Prim::mul))})
          : Faults();
  Value delivered = deliver_exactly(t, total, request.out);
  raise_faults(t, faults, "reduce");
  return delivered;
}

Value run(Tracer& t, const Reduction& r, const Request& request) {
  const Array array = to_array(t, request.a);
  const DType dtype = to_dtype(t, request.dtype, default_type(r, array.dtype()));
  const Prim prim = prim_for(r, dtype);
  if (!identity(prim, working_type(dtype)))
    t.refuse("np.{}.reduce cannot be compiled for {}", r.ufunc, numpy_name(dtype));
  const bool sums = prim == Prim::add && is_inexact(dtype);
  const bool halves = dtype == DType::f16 && is_arithmetic(r);
  // Where the order is free, twice the precision keeps a sum as accurate as a pairwise one.
  const DType wide =
      sums && !halves && !t.program.strict ? promote(dtype, DType::f64) : working_type(dtype);
  const Expr nothing(*identity(prim, wide));
  const Expr initial = request.initial.is_none()
                           ? nothing
                           : convert(t, to_number(t, request.initial), dtype).cast(wide);

  const Value mask = request.where.is_none() ? Value() : to_mask(t, request.where);
  std::vector operands{array};
  if (mask.as<Array>() && mask.as<Array>()->rank() <= array.rank())
    operands.push_back(*mask.as<Array>());
  const Order loops = common_order(t, operands, array.rank());
  const std::vector<int> reduced = reduced_axes(t, request.axis, array.rank());
  const bool keep = to_flag(t, request.keepdims);
  std::vector<int> kept = to_axes(t, {}, array.rank());
  const auto is_reduced = [&](int axis) { return std::ranges::count(reduced, axis) > 0; };
  if (!keep) std::erase_if(kept, is_reduced);
  auto [shape, order] = part_of(array, loops, kept);
  for (std::size_t k = 0; k < kept.size(); ++k)
    if (is_reduced(kept[k])) shape[k] = 1;
  const auto inner = part_of(array, loops, reduced);
  if (is_extremum(r) && request.initial.is_none() && !request.where.is_none())
    t.raise("ValueError", format("reduction operation '{}' does not have an identity, so to use a "
                                 "where mask one has to specify 'initial'",
                                 r.ufunc));
  if (is_extremum(r) && request.initial.is_none())
    for (const Sym& extent : inner.first)
      t.require(extent > 0, "ValueError",
                format("zero-size array to reduction operation {} which has no identity", r.ufunc));

  const bool ordered = t.program.strict && rounds(prim, dtype);
  const InnermostRun innermost =
      (ordered && sums) || halves ? innermost_run(t, array, loops, reduced) : InnermostRun();
  std::size_t pairwise = innermost.axes;
  // NumPy would work through a buffer, and round wherever that ends.
  if (halves && (!mask.is_none() || array.dtype() != dtype ||
                 (pairwise > 1 && !is_contiguous(t, array, loops))))
    t.refuse("np.{}.reduce in float16 is compiled for a dense array of float16, without a mask",
             r.ufunc);
  if (pairwise > 0 && operands.size() > 1 && sums_as_numpy(t))
    return finish(t, prim, array, request,
                  sum_where(t, operands, loops, reduced, pairwise, initial, keep));
  const Array::Elements chosen =
      mask.is_none() ? Array::Elements() : snapshot(t, mask, array.shape(), DType::b8);
  const auto element = [&](const Index& outer) {
    const auto term = [&](const Index& rest) {
      Index index(array.rank());
      for (std::size_t k = 0; k < kept.size(); ++k) index[kept[k]] = outer[k];
      for (std::size_t k = 0; k < reduced.size(); ++k) index[reduced[k]] = rest[k];
      const Expr value = array.at(index).cast(dtype).cast(wide);
      return chosen ? select(chosen(index), value, nothing) : value;
    };
    if (halves) return total_of_halves(t, prim, initial, inner.first, inner.second, pairwise, term);
    if (pairwise > 0) return sum_as_numpy(t, initial, inner.first, inner.second, pairwise, term);
    const Nest::Order how = ordered ? Nest::Order::library : Nest::Order::fixed;
    return reduce(t, prim, initial, inner.first, inner.second, term, how).cast(dtype);
  };
  if (shape.empty()) return finish(t, prim, array, request, Number{element({})});
  const Array totals = t.compute(dtype, shape, order, element);
  const auto sum_again = [&, all = std::pair(shape, order)] {
    t.nest(Nest::Kind::map, all.first, all.second, [&](const Index& at) {
      t.emit(Tasklet{*totals.at(at).load(), element(at)});
    });
  };
  for (const auto& [condition, axes] : innermost.longer) {
    pairwise = axes;
    t.store(totals);
    t.branch(Expr::condition(condition), sum_again);
  }
  return finish(t, prim, array, request, totals);
}

Native define(const Reduction& r, const std::string& axis, bool typed) {
  const bool logical = r.on_numbers == Prim::eq && !typed;
  return {format("a, axis={}, {}out=None, keepdims=False, {}where=None", axis,
                 typed ? "dtype=None, " : "", logical ? "*, " : "initial=None, "),
          [&r, typed, logical](Tracer& t, Args given) {
            std::vector<Value> a(given.begin(), given.end());
            if (!typed) a.insert(a.begin() + 2, Value());
            if (logical) a.insert(a.begin() + 5, Value());
            return run(t, r, {a[0], a[1], a[2], a[3], a[4], a[5], a[6]});
          }};
}

}  // namespace

bool sums_as_numpy(const Tracer& t) {
  return t.program.strict && std::ranges::none_of(t.program.parameters, [](const auto& parameter) {
           const auto* array = std::get_if<Container>(&parameter);
           return array && (array->sharding() || !array->place().empty());
         });
}

Expr reduce(Tracer& t, Prim prim, const Expr& initial, const Shape& shape,
            const std::vector<int>& order, const Array::Elements& elements, Nest::Order sums) {
  const Memlet total{t.temporary(initial.dtype())};
  t.emit(Tasklet{total, initial});
  accumulate(t, prim, total, shape, order, elements, sums, Builder::Block(t.block()));
  return Expr(total);
}

Expr sum_of_products(Tracer& t, DType dtype, const Shape& shape, const Array::Elements& terms) {
  if (!t.program.strict || !is_inexact(dtype))
    return reduce(t, dtype == DType::b8 ? Prim::bit_or : Prim::add, Expr::number(0, dtype), shape,
                  {}, terms);
  // BLAS keeps many partial sums. Twice the precision is as accurate, even with a single one.
  constexpr int few = 64;
  const bool is_long = product(shape).constant().value_or(few + 1) > few;
  const DType wide = is_long ? promote(dtype, DType::f64) : dtype;
  const auto term = [&](const Index& index) { return terms(index).cast(wide); };
  return reduce(t, Prim::add, Expr::number(0, wide), shape, {}, term, Nest::Order::open)
      .cast(dtype);
}

// These replace the general `reduce` of their ufuncs, which is a sequential loop.
void define_reductions(Table& table) {
  for (const Reduction& r : reductions) {
    table[format("{}.reduce", r.ufunc)] = define(r, "0", true);
    if (r.function) table[r.function] = define(r, "None", is_arithmetic(r));
  }
  table["amax"] = table["max"];
  table["amin"] = table["min"];
}

}  // namespace triode::numpy
