// Broadcasting, elementwise results, and assignment.

#include "float_errors.hpp"
#include "memory_order.hpp"

namespace triode::numpy {
namespace {

std::vector<Sym> joined(const std::vector<Shape>& shapes) {
  std::vector<Sym> extents;
  for (const Shape& shape : shapes) extents.insert(extents.end(), shape.begin(), shape.end());
  return extents;
}

/// A scalar is worked out once rather than for every element.
Expr invariant(Tracer& t, const Number& number, DType dtype) {
  Expr value = convert(t, number, dtype);
  return value.load() ? value : t.hold(value);
}

}  // namespace

std::string shape_pattern(const Shape& shape) {
  return "(" + join(shape, ",", [](const Sym&) { return "{}"; }) + (shape.size() == 1 ? ",)" : ")");
}

Shape broadcast(Tracer& t, const std::vector<Shape>& shapes, const std::string& exception,
                const std::string& problem) {
  const auto merge = [&](const Sym& a, const Sym& b) {
    if (a == b || b == 1) return a;
    if (a == 1) return b;
    if (t.assure(equal(a, b)))
      return t.simplify(a).terms().size() <= t.simplify(b).terms().size() ? a : b;
    if (t.decide(equal(b, 1)) == true) return a;
    if (t.decide(equal(a, 1)) == true) return b;
    t.require(equal(a, b) || equal(a, 1) || equal(b, 1), exception,
              problem + " " + join(shapes, " ", shape_pattern), joined(shapes));
    if (t.decide(equal(b, 1)) == false) return b;
    return t.decide(equal(a, 1)) == false ? a : select(equal(a, 1), b, a);
  };
  Shape result;
  for (const Shape& shape : shapes) {
    if (shape.size() > result.size())
      result.insert(result.begin(), shape.size() - result.size(), 1);
    const std::size_t shift = result.size() - shape.size();
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      result[shift + axis] = t.simplify(merge(result[shift + axis], shape[axis]));
  }
  return result;
}

Array::IndexMap stretch(Tracer& t, const Shape& from, const Shape& to) {
  // Each subscript is multiplied by 0 or 1. Where sizes depend on data, so does that.
  const auto shift = std::ssize(to) - std::ssize(from);
  std::vector<Sym> moves;
  for (int axis = 0; axis < std::ssize(from); ++axis) {
    if (axis + shift < 0 || from[axis] == 1) {
      moves.emplace_back(0);
    } else if (from[axis] == to[axis + shift] || t.assure(equal(from[axis], to[axis + shift]))) {
      moves.emplace_back(1);
    } else {
      moves.push_back(t.simplify(!equal(from[axis], 1)));
    }
  }
  return [=](const Index& index) {
    Index result;
    for (int axis = 0; axis < std::ssize(moves); ++axis)
      result.push_back(moves[axis] == 0 ? 0 : moves[axis] * index[axis + shift]);
    return result;
  };
}

void require_broadcast(Tracer& t, const Shape& from, const Shape& to) {
  const auto shift = std::ssize(to) - std::ssize(from);
  for (int axis = 0; axis < std::ssize(from); ++axis) {
    const Sym same = axis + shift < 0 ? 0 : equal(from[axis], to[axis + shift]);
    if (from[axis] != 1 && !t.assure(same))
      t.require(same || equal(from[axis], 1), "ValueError",
                format("could not broadcast input array from shape {} into shape {}",
                       shape_pattern(from), shape_pattern(to)),
                joined({from, to}));
  }
}

Value elementwise(Tracer& t, Args operands, const std::vector<DType>& types,
                  const Formula& formula) {
  std::vector<Array> arrays;
  std::vector<Shape> shapes;
  for (const Value& operand : operands) {
    if (const auto* array = operand.as<Array>()) {
      arrays.push_back(*array);
      shapes.push_back(array->shape());
    }
  }
  const Shape shape = broadcast(t, shapes);
  std::vector<Array::Elements> readers;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const auto* array = operands[k].as<Array>();
    if (array == nullptr || array->rank() == 0) {
      const Number number = *(array ? result(t, *array) : operands[k]).as<Number>();
      Expr value = shape.empty() ? convert(t, number, types[k]) : invariant(t, number, types[k]);
      readers.emplace_back([value](const Index&) { return value; });
      continue;
    }
    // A result that is broadcast is computed once, not once for each use.
    if (t.simplify(product(array->shape())) != t.simplify(product(shape))) t.store(*array);
    readers.emplace_back([array = *array, map = stretch(t, array->shape(), shape), type = types[k]](
                             const Index& index) { return array.at(map(index)).cast(type); });
  }
  const auto elements = [readers, formula](const Index& index) {
    std::vector<Expr> values;
    for (const Array::Elements& reader : readers) values.push_back(reader(index));
    return formula(values);
  };
  if (shape.empty()) return Number{elements({})};
  std::vector<Expr> samples;
  for (const DType type : types) samples.push_back(Expr::number(1, type));
  return t.defer(formula(samples).dtype(), shape, common_order(t, arrays, std::ssize(shape)),
                 elements);
}

Array::Elements snapshot(Tracer& t, const Value& value, const Shape& shape, DType dtype) {
  const Value operand = to_operand(t, value);
  if (const auto* number = operand.as<Number>())
    return [fixed = invariant(t, *number, dtype)](const Index&) { return fixed; };
  const Array& given = *operand.as<Array>();
  require_broadcast(t, given.shape(), shape);
  // The copy is needed only if the two overlap, and the optimiser removes it if they do not.
  const Array own = given.stored() ? copy(t, given, given.dtype(), given.order()) : t.store(given);
  return [own, dtype, map = stretch(t, own.shape(), shape)](const Index& index) {
    return own.at(map(index)).cast(dtype);
  };
}

void require_writeable(Tracer& t, const Array& array) {
  if (!array.writeable()) t.raise("ValueError", "assignment destination is read-only");
}

void assign(Tracer& t, const Array& target, const Value& value) {
  require_writeable(t, target);
  t.store(target);
  const Array::Elements elements = snapshot(t, value, target.shape(), target.dtype());
  // A scalar that fills an array is converted first. One of Python's has been already.
  const auto* number = value.as<Number>();
  const Faults faults = number && number->python ? Faults() : cast_faults(t, value, target.dtype());
  const bool early = number && target.rank() > 0;
  if (early) raise_faults(t, faults, "cast");
  t.settle();
  t.nest(Nest::Kind::map, target.shape(), target.order(), [&](const Index& index) {
    t.emit(Tasklet{target.element(index), elements(index)});
  });
  if (!early) raise_faults(t, faults, "cast");
}

Value result(Tracer& t, const Array& array) {
  return array.rank() > 0 ? Value(array) : Number{t.hold(array.at({}))};
}

Value deliver(Tracer& t, const Value& value, const Value& out) {
  if (out.is_none()) return value;
  const Value& target = out.items() && out.items()->size() == 1 ? out.items()->front() : out;
  const auto* array = target.as<Array>();
  if (array == nullptr) t.raise("TypeError", format("the output must be an array, not {}", target));
  require_same_kind(t, result_type({&value, 1}), array->dtype());
  if (value.as<Array>() && value.as<Array>()->rank() > array->rank())
    t.raise("ValueError", "the output operand has too few dimensions for the broadcast shape");
  assign(t, *array, value);
  return target;
}

Value deliver_exactly(Tracer& t, const Value& value, const Value& out) {
  const auto* target = out.as<Array>();
  if (target == nullptr) return deliver(t, value, out);
  const Array given = to_array(t, value);
  Sym fits = Sym::truth(given.rank() == target->rank());
  for (int axis = 0; axis < given.rank() && fits != 0; ++axis)
    fits = fits && equal(given.shape()[axis], target->shape()[axis]);
  t.require(fits, "ValueError", "the output array has the wrong shape");
  // Functions differ in whether another type converts the result or changes the computation.
  if (given.dtype() != target->dtype())
    t.refuse("'out' is {} but the result is {}; assign with out[...] = instead",
             numpy_name(target->dtype()), numpy_name(given.dtype()));
  return deliver(t, given, out);
}

}  // namespace triode::numpy
