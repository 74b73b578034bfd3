// What the library's Python is built on, beyond NumPy's public names.

#include "memory_order.hpp"

namespace triode::numpy {
namespace {

/// An array whose element at each index is function(index), the index being a tuple.
Value tabulate(Tracer& t, Args a) {
  const DType dtype = to_dtype(t, a[1]);
  const Shape shape = to_shape(t, a[0]);
  t.settle();
  return t.compute(dtype, shape, to_axes(t, a[3], std::ssize(shape)), [&](const Index& index) {
    return to_number(t, t.call(a[2], {{Value::tuple(index)}})).expr;
  });
}

/// Calls function(index) for every index, in parallel: no call may touch what another writes.
Value each(Tracer& t, Args a) {
  const Shape shape = to_shape(t, a[0]);
  t.settle();
  t.nest(Nest::Kind::map, shape, {},
         [&](const Index& index) { t.call(a[1], {{Value::tuple(index)}}); });
  return {};
}

/// A view whose element at each index is that of `a` at function(index). The function must be
/// linear and in bounds.
Value reindex(Tracer& t, Args a) {
  const Array array = to_stored(t, a[0]);
  Window pattern{{}, array.element(Index(array.rank()))};
  Index position;
  for (const Sym& extent : to_shape(t, a[1])) {
    pattern.dims.push_back({Symbol("i"), 0, extent});
    position.emplace_back(pattern.dims.back().index);
  }
  pattern.memlet.index.clear();
  for (const Value& subscript : to_items(t, t.call(a[2], {{Value::tuple(position)}})))
    pattern.memlet.index.push_back(to_integer(t, subscript));
  const Array view = array.view(
      pattern.shape(), [pattern](const Index& index) { return pattern.at(index).index; },
      view_order(array, pattern));
  return to_flag(t, a[3]) ? view : view.read_only();
}

/// The same memory as elements of another type. Those of another size need a dense last axis.
Value reinterpret(Tracer& t, Args a) {
  const Array array = to_stored(t, a[0]);
  const DType dtype = to_dtype(t, a[1]);
  const Container whole = array.container(t);
  const int from = size_of(array.dtype());
  const int to = size_of(dtype);
  Layout layout = whole.layout();
  if (from != to) {
    if (array.rank() == 0) t.raise("ValueError", "a 0-d array cannot change its itemsize");
    Shape shape = array.shape();
    std::vector<Sym> strides = array.strides();
    Sym fits = shape.back() == 1 ? Sym(1) : equal(strides.back(), 1);
    for (int axis = 0; axis + 1 < array.rank(); ++axis) {
      if (shape[axis] != 1) fits = fits && equal(mod(strides[axis] * from, to), 0);
      strides[axis] = t.simplify(floor_div(strides[axis] * from, to));
    }
    strides.back() = 1;
    t.require(equal(mod(shape.back() * from, to), 0), "ValueError",
              to > from ? "When changing to a larger dtype, its size must be a divisor of the "
                          "total size in bytes of the last axis of the array."
                        : "When changing to a smaller dtype, its size must be a divisor of the "
                          "size of original dtype");
    if (t.decide(fits) != true)
      t.refuse("a view with another itemsize needs C order; use np.ascontiguousarray first");
    shape.back() = t.simplify(floor_div(shape.back() * from, to));
    layout = Layout::strided(shape, strides);
  }
  return Array(t.declare(Container::view(whole.name(), dtype, layout, whole, 0)), array.writeable(),
               array.order());
}

/// A read-only view that starts where `a` does, with these strides in elements. Nothing is checked.
Value restride(Tracer& t, Args a) {
  const Container whole = to_stored(t, a[0]).container(t);
  std::vector<Sym> strides;
  for (const Value& stride : to_items(t, a[2])) strides.push_back(to_integer(t, stride));
  const Layout layout = Layout::strided(to_shape(t, a[1]), strides);
  // The usual call, whose strides fall, is spared a requirement.
  const auto size = [&](int axis) { return max(strides[axis], -strides[axis]); };
  Order order = row_major(strides.size());
  std::ranges::stable_sort(order, [&](int p, int q) {
    return t.example(size(p) > size(q)) == 1 && (p < q || *t.decide(size(p) > size(q)));
  });
  return Array(t.declare(Container::view(whole.name(), whole.dtype(), layout, whole, 0)), false,
               order);
}

/// In bytes. Nothing depends on that of an axis of size 1, so it is given as if the array were
/// dense.
Value strides(Tracer& t, Args a) {
  const Array array = to_stored(t, a[0]);
  std::vector<Sym> steps = array.strides();
  const std::vector<Sym> dense = Layout::dense(array.shape(), array.order()).strides;
  for (int axis = 0; axis < array.rank(); ++axis)
    steps[axis] = (array.shape()[axis] == 1 ? dense : steps)[axis] * size_of(array.dtype());
  return Value::tuple(steps);
}

/// A library node that overwrites the outputs. No deferred array may read those.
Value node(Tracer& t, Args a) {
  Call call{to_text(t, a[0], "a node's kind"), {}, {}, {}, to_flag(t, a[4])};
  for (const Value& input : to_items(t, a[1])) call.inputs.push_back(to_stored(t, input).window());
  for (const Value& out : to_items(t, a[2])) call.outputs.push_back(to_stored(t, out).window());
  for (const Value& pair : *a[3].items())
    call.attributes[to_text(t, pair.items()->at(0), "a key")] =
        to_text(t, pair.items()->at(1), "an attribute");
  t.emit(call);
  return {};
}

/// An element whose subscripts the caller knows to be in bounds, and not negative.
Value unchecked(Tracer& t, Args a) {
  const Array array = to_stored(t, a[0]);
  Index index;
  for (const Value& subscript : *a[1].items()) index.push_back(to_integer(t, subscript));
  return Number{t.hold(array.at(index))};
}

/// In C's order, by NumPy's rule: the strides of an empty array and of an axis of size 1 do not
/// count.
Value has_c_order(Tracer& t, Args a) {
  const Array array = to_stored(t, a[0]);
  const std::vector<Sym> dense = Layout::dense(array.shape()).strides;
  Sym holds = 1;
  for (int axis = 0; axis < array.rank(); ++axis)
    holds = holds && (equal(array.shape()[axis], 1) || equal(array.strides()[axis], dense[axis]));
  return Value::boolean(holds || equal(product(array.shape()), 0));
}

Value is_same_view(Tracer&, Args a) {
  const auto *first = a[0].as<Array>(), *second = a[1].as<Array>();
  if (!first || !second || !first->stored() || !second->stored() ||
      first->shape() != second->shape())
    return Value::boolean(0);
  Index anywhere;
  for (int axis = 0; axis < first->rank(); ++axis) anywhere.emplace_back(Symbol("i"));
  return Value::boolean(Sym::truth(first->element(anywhere) == second->element(anywhere)));
}

Value axes(Tracer& t, Args a) {
  const std::vector<int> all = to_axes(t, a[0], static_cast<int>(to_constant(t, a[1], "a rank")));
  return Value::tuple(std::vector<Sym>(all.begin(), all.end()));
}

Value axis(Tracer& t, Args a) {
  return Value::integer(to_axis(t, a[0], static_cast<int>(to_constant(t, a[1], "a rank"))));
}

}  // namespace

void define_primitives(Table& table) {
  table["_tabulate"] = Native{"shape, dtype, function, order=None", tabulate};
  table["_each"] = Native{"shape, function", each};
  table["_reindex"] = Native{"a, shape, function, writeable=True", reindex};
  table["_reinterpret"] = Native{"a, dtype", reinterpret};
  table["_restride"] = Native{"a, shape, strides", restride};
  table["ndarray.strides.get"] = Native{"self", strides};
  table["_node"] = Native{"kind, inputs, outputs, *attributes, ordered=False", node};
  table["_settle"] = Native{"", [](Tracer& t, Args) { return t.settle(), Value(); }};
  table["_unchecked"] = Native{"a, *index", unchecked};
#ifdef TRIODE_OPENBLAS
  table["_LAPACK"] = Value::boolean(1);
#else
  table["_LAPACK"] = Value::boolean(0);
#endif
  table["_is_strict"] =
      Native{"", [](Tracer& t, Args) { return Value::boolean(Sym::truth(t.program.strict)); }};
  table["_is_differentiated"] = Native{
      "", [](Tracer& t, Args) { return Value::boolean(Sym::truth(!t.derivatives.empty())); }};
  table["_sums_as_numpy"] =
      Native{"", [](Tracer& t, Args) { return Value::boolean(Sym::truth(sums_as_numpy(t))); }};
  table["_is_contiguous"] = Native{"a", has_c_order};
  table["_is_writeable"] = Native{
      "a",
      [](Tracer& t, Args a) { return Value::boolean(Sym::truth(to_array(t, a[0]).writeable())); }};
  table["_is_same_view"] = Native{"a, b", is_same_view};
  table["_axes"] = Native{"axis, ndim", axes};
  table["_axis"] = Native{"axis, ndim", axis};
  table["_shape"] =
      Native{"shape", [](Tracer& t, Args a) { return Value::tuple(to_shape(t, a[0])); }};
  table["_index"] =
      Native{"value", [](Tracer& t, Args a) { return Value::integer(to_integer(t, a[0])); }};
  table["_constant"] = Native{"value", [](Tracer& t, Args a) {
                                return Value::integer(to_constant(t, a[0], "this number"));
                              }};
  table["_is_text"] = Native{"value", [](Tracer&, Args a) {
                               return Value::boolean(Sym::truth(a[0].as<std::string>() != nullptr));
                             }};
  table["_into"] =
      Native{"out, value", [](Tracer& t, Args a) { return deliver_exactly(t, a[1], a[0]); }};
  table["_refuse"] = Native{
      "reason", [](Tracer& t, Args a) -> Value { t.refuse("{}", to_text(t, a[0], "a reason")); }};
}

}  // namespace triode::numpy
