// Views under other shapes, and joining.

#include "memory_order.hpp"

namespace triode::numpy {
namespace {

/// Resolves a -1, and checks the size.
Shape target_shape(Tracer& t, const Array& array, const Value& given) {
  Shape shape;
  std::optional<std::size_t> unknown;
  for (const Value& item : to_items(t, given)) {
    const Sym extent = to_integer(t, item);
    const bool open = !t.assure(extent >= 0) && t.decide(extent < 0) == true;
    if (open && unknown) t.raise("ValueError", "can only specify one unknown dimension");
    if (open) unknown = shape.size();
    if (!open)
      t.require(extent >= 0, Check::limit, "this extent cannot become negative in compiled code");
    shape.push_back(open ? 1 : extent);
  }
  const Sym size = t.simplify(product(array.shape()));
  const Sym known = t.simplify(product(shape));
  std::vector<Sym> shown{size};
  for (std::size_t k = 0; k < shape.size(); ++k) shown.push_back(k == unknown ? -1 : shape[k]);
  const std::string problem = "cannot reshape array of size {} into shape " + shape_pattern(shape);
  if (unknown) {
    t.require(known > 0, "ValueError", problem, shown);
    shape[*unknown] = t.simplify(floor_div(size, known));
  }
  t.require(equal(product(shape), size), "ValueError", problem, shown);
  return shape;
}

std::vector<int> long_axes(const Shape& shape) {
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(shape); ++axis)
    if (shape[axis] != 1) axes.push_back(axis);
  return axes;
}

struct Reshaping {
  std::vector<Sym> strides;
  Order order;
};

/// The layout of a row-major reshape that needs no copy. Both shapes are cut into runs of equal
/// size, and each run of the old one must be evenly spaced.
std::optional<Reshaping> layout_without_copy(Tracer& t, const Array& array, const Shape& shape) {
  const std::vector<Sym> old = array.strides();
  std::vector<int> from = long_axes(array.shape());
  std::erase_if(from, [&](int axis) {
    return !t.assure(array.shape()[axis] > 1) && t.decide(equal(array.shape()[axis], 1)) == true;
  });
  const auto follows = [&](int slow, int fast) {
    return t.decide(equal(old[slow], old[fast] * array.shape()[fast])) == true;
  };
  std::vector<Sym> strides(shape.size(), 1);
  Sym old_run = 1;
  Sym new_run = 1;
  int axis = static_cast<int>(shape.size());
  // Each new axis lies in memory where the fastest old axis of its run does.
  std::vector<std::ptrdiff_t> places(shape.size());
  int fastest = from.empty() ? 0 : from.back();
  const auto take = [&] {
    strides[--axis] = (from.empty() ? 1 : old[fastest]) * new_run;
    places[axis] = std::ranges::find(array.order(), fastest) - array.order().begin();
    new_run = new_run * shape[axis];
  };
  for (std::size_t k = from.size(); k-- > 0;) {
    old_run = old_run * array.shape()[from[k]];
    if (k == 0 || follows(from[k - 1], from[k])) continue;
    while (axis > 0 && t.decide(equal(new_run, old_run)) != true) take();
    if (t.decide(equal(new_run, old_run)) != true) return std::nullopt;
    old_run = new_run = 1;
    fastest = from[k - 1];
  }
  while (axis > 0) take();
  Order order = row_major(shape.size());
  std::ranges::stable_sort(order, {}, [&](int k) { return places[k]; });
  return Reshaping{strides, order};
}

Array reshape(Tracer& t, const Array& array, const Shape& shape) {
  t.store(array);
  // Adding or dropping axes of size 1 needs no new container, which keeps dependences plain.
  const std::vector<int> from = long_axes(array.shape());
  const std::vector<int> to = long_axes(shape);
  if (std::ranges::equal(from, to, [&](int a, int b) {
        const Sym same = t.simplify(equal(array.shape()[a], shape[b]));
        return same == 1 || (t.example(same) == 1 && *t.decide(same));
      })) {
    std::vector<int> order = *Layout::dense(shape).order;
    auto place = to.begin();
    for (const int axis : array.order())
      if (array.shape()[axis] != 1)
        order[*place++] = to[std::ranges::find(from, axis) - from.begin()];
    return array.view(
        shape,
        [=, rank = array.rank()](const Index& index) {
          Index old(rank);
          for (std::size_t k = 0; k < from.size(); ++k) old[from[k]] = index[to[k]];
          return old;
        },
        order);
  }
  const std::optional<Reshaping> layout = layout_without_copy(t, array, shape);
  if (!layout) return reshape(t, copy(t, array, array.dtype(), {}), shape);
  const Container whole = array.container(t);
  return Array(t.declare(Container::view(whole.name(), whole.dtype(),
                                         Layout::strided(shape, layout->strides), whole, 0)),
               array.writeable(), layout->order);
}

Value reshape_function(Tracer& t, Args a) {
  const Array array = to_stored(t, a[0]);
  const Shape shape = target_shape(t, array, a[1]);
  const std::string order = a[2].is_none() ? "C" : to_text(t, a[2], "the order");
  if (order == "C" || (order == "A" && !is_fortran(t, array))) return reshape(t, array, shape);
  if (order != "F" && order != "A")
    t.refuse("the order '{}' cannot be compiled here; use 'C', 'F' or 'A'", order);
  const auto reversed = [&](const Array& x) { return *t.call("numpy.transpose", {x}).as<Array>(); };
  return reversed(reshape(t, reversed(array), {shape.rbegin(), shape.rend()}));
}

Value transpose_function(Tracer& t, Args a) {
  if (a[0].as<Number>() && !a[0].as<Number>()->python) return a[0];
  const Array array = to_stored(t, a[0]);
  std::vector<int> axes = to_axes(t, a[1], array.rank());
  if (a[1].is_none()) std::ranges::reverse(axes);
  if (std::ssize(axes) != array.rank()) t.raise("ValueError", "axes don't match array");
  return transpose(array, axes);
}

Value broadcast_to(Tracer& t, Args a) {
  const Array array = to_stored(t, a[0]);
  const Shape shape = to_shape(t, a[1]);
  if (array.rank() > std::ssize(shape))
    t.raise("ValueError", "input operand has more dimensions than allowed by the axis remapping");
  require_broadcast(t, array.shape(), shape);
  Order order = row_major(shape.size() - array.rank());
  for (const int axis : array.order()) order.push_back(axis + std::ssize(shape) - array.rank());
  return array.view(shape, stretch(t, array.shape(), shape), order).read_only();
}

Value broadcast_shapes(Tracer& t, Args a) {
  std::vector<Shape> shapes;
  for (const Value& shape : *a[0].items()) shapes.push_back(to_shape(t, shape));
  return Value::tuple(broadcast(t, shapes));
}

/// Without an order, it follows the parts.
Array concatenate(Tracer& t, const std::vector<Array>& parts, int axis, DType dtype, Order order) {
  Shape shape = parts.front().shape();
  shape[axis] = 0;
  for (const Array& part : parts) {
    if (part.rank() != std::ssize(shape))
      t.raise("ValueError", "all the input arrays must have same number of dimensions");
    for (int k = 0; k < part.rank(); ++k)
      if (k != axis)
        t.require(equal(part.shape()[k], shape[k]), "ValueError",
                  format("all the input array dimensions except for the concatenation axis must "
                         "match exactly, but along dimension {} there are sizes {} and {}",
                         k),
                  {shape[k], part.shape()[k]});
    shape[axis] = shape[axis] + part.shape()[axis];
  }
  if (order.empty()) order = joined_order(t, parts);
  Array result = t.allocate(dtype, shape, order);
  Sym offset = 0;
  for (const Array& part : parts) {
    t.nest(Nest::Kind::map, part.shape(), order, [&](const Index& index) {
      Index place = index;
      place[axis] = place[axis] + offset;
      t.emit(Tasklet{result.element(place), part.at(index).cast(dtype)});
    });
    offset = offset + part.shape()[axis];
  }
  return result;
}

/// Arguments: arrays, axis, out, dtype, and from the library's Python, an order.
Value concatenate_function(Tracer& t, Args a) {
  std::vector<Value> operands;
  std::vector<Array> parts;
  for (const Value& item : to_items(t, a[0])) {
    parts.push_back(to_array(t, a[1].is_none() ? t.call("numpy.ravel", {item}) : item));
    operands.emplace_back(parts.back());
  }
  if (parts.empty()) t.raise("ValueError", "need at least one array to concatenate");
  if (parts.front().rank() == 0)
    t.raise("ValueError", "zero-dimensional arrays cannot be concatenated");
  const int axis = a[1].is_none() ? 0 : to_axis(t, a[1], parts.front().rank());
  const DType dtype = to_dtype(t, a[3], result_type(operands));
  for (const Array& part : parts) require_same_kind(t, part.dtype(), dtype);
  return deliver_exactly(
      t,
      concatenate(t, parts, axis, dtype,
                  a.size() > 4 ? to_axes(t, a[4], parts.front().rank()) : Order()),
      a[2]);
}

Value item(Tracer& t, Args a) {
  if (const auto* number = a[0].as<Number>())
    return Number{number->expr.cast(python_type(number->dtype())), true};
  const Array array = to_array(t, a[0]);
  t.require(equal(product(array.shape()), 1), "ValueError",
            "can only convert an array of size 1 to a Python scalar");
  return Number{t.hold(array.at(Index(array.rank())).cast(python_type(array.dtype()))), true};
}

Value truth(Tracer& t, Args a) {
  t.require(equal(product(a[0].as<Array>()->shape()), 1), "ValueError",
            "The truth value of an array with other than one element is ambiguous. Use a.any() or "
            "a.all()");
  return item(t, a);
}

Shape shape_of(Tracer& t, const Value& value) {
  Shape shape = value.as<Number>() ? Shape{} : to_array(t, value).shape();
  for (Sym& extent : shape) extent = t.simplify(extent);
  return shape;
}

}  // namespace

Array transpose(const Array& array, const std::vector<int>& axes) {
  Shape shape;
  std::vector<int> order;
  for (const int axis : axes) shape.push_back(array.shape()[axis]);
  for (const int axis : array.order())
    order.push_back(static_cast<int>(std::ranges::find(axes, axis) - axes.begin()));
  return array.view(
      shape,
      [axes](const Index& index) {
        Index old(index.size());
        for (std::size_t k = 0; k < axes.size(); ++k) old[axes[k]] = index[k];
        return old;
      },
      order);
}

void define_shapes(Table& table) {
  const auto property = [&](const std::string& name, Value (*get)(Tracer&, Args)) {
    table["ndarray." + name + ".get"] = Native{"self", get};
  };
  property("shape", [](Tracer& t, Args a) { return Value::tuple(shape_of(t, a[0])); });
  property("ndim", [](Tracer& t, Args a) { return Value::integer(std::ssize(shape_of(t, a[0]))); });
  property("size", [](Tracer& t, Args a) { return Value::integer(product(shape_of(t, a[0]))); });
  property("dtype", [](Tracer&, Args a) { return Value(result_type(a)); });
  property("itemsize", [](Tracer&, Args a) { return Value::integer(size_of(result_type(a))); });
  property("nbytes", [](Tracer& t, Args a) {
    return Value::integer(product(shape_of(t, a[0])) * size_of(result_type(a)));
  });
  for (const std::string name : {"shape", "ndim"})
    table[name] = Native{"a", std::get<Native>(table["ndarray." + name + ".get"]).build};
  table["reshape"] = Native{"a, /, shape, order='C'", reshape_function};
  table["transpose"] = table["ndarray.T.get"] = Native{"a, axes=None", transpose_function};
  table["broadcast_to"] = Native{"array, shape", broadcast_to};
  table["broadcast_shapes"] = Native{"*shapes", broadcast_shapes};
  table["concatenate"] = table["concat"] =
      Native{"arrays, /, axis=0, out=None, *, dtype=None", concatenate_function};
  table["_concatenate"] =
      Native{"arrays, axis, out=None, dtype=None, order=None", concatenate_function};
  table["ndarray.item"] = Native{"self", item};
  table["ndarray.__bool__"] = Native{"self", truth};
}

}  // namespace triode::numpy
