// What the library's Python is built on, beyond NumPy's public names.

#include "numpy.hpp"

namespace triode::numpy {
namespace {

/// An array whose element at each index is function(index), the index being a tuple.
Value tabulate(Tracer& t, Args a) {
  const DType dtype = to_dtype(t, a[1]);
  const Shape shape = to_shape(t, a[0]);
  t.settle();
  return t.compute(dtype, shape, {}, [&](const Index& index) {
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
  const Array view = array.view(pattern.shape(),
                                [pattern](const Index& index) { return pattern.at(index).index; });
  return to_flag(t, a[3]) ? view : view.read_only();
}

/// The unscaled Fourier transform of a complex128 array, along its last axis.
Value fourier(Tracer& t, Args a) {
  const Array input = to_stored(t, a[0]);
  const Array output = t.allocate(DType::c128, input.shape());
  const std::string direction = to_flag(t, a[1]) ? "inverse" : "forward";
  t.emit(Call{"fft", {input.window()}, {output.window()}, {{"direction", direction}}});
  return output;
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
  table["_tabulate"] = Native{"shape, dtype, function", tabulate};
  table["_each"] = Native{"shape, function", each};
  table["_reindex"] = Native{"a, shape, function, writeable=True", reindex};
  table["_fourier"] = Native{"a, inverse", fourier};
  table["_axes"] = Native{"axis, ndim", axes};
  table["_axis"] = Native{"axis, ndim", axis};
  table["_shape"] =
      Native{"shape", [](Tracer& t, Args a) { return Value::tuple(to_shape(t, a[0])); }};
  table["_index"] =
      Native{"value", [](Tracer& t, Args a) { return Value::integer(to_integer(t, a[0])); }};
  table["_is_text"] = Native{
      "value", [](Tracer&, Args a) { return Value::boolean(a[0].as<std::string>() != nullptr); }};
  table["_into"] =
      Native{"out, value", [](Tracer& t, Args a) { return deliver_exactly(t, a[1], a[0]); }};
  table["_refuse"] = Native{
      "reason", [](Tracer& t, Args a) -> Value { t.refuse("{}", to_text(t, a[0], "a reason")); }};
}

}  // namespace triode::numpy
