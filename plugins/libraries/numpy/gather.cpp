// Integer arrays and masks as subscripts.

#include "numpy.hpp"

namespace triode::numpy {
namespace {

/// How the axes of a selection's result divide between the index arrays and the plain axes.
class Plan {
 public:
  Plan(Tracer& t, Selection selection) : selection_(std::move(selection)) {
    std::vector<Shape> shapes;
    for (std::size_t axis = 0; axis < selection_.indices.size(); ++axis) {
      const std::optional<Array>& index = selection_.indices[axis];
      if (index && shapes.empty() && !selection_.leading) first_ = plain.size();
      index ? shapes.push_back(index->shape()) : plain.push_back(selection_.source.shape()[axis]);
    }
    points =
        broadcast(t, shapes, "IndexError",
                  "shape mismatch: indexing arrays could not be broadcast together with shapes");
    for (const Shape& shape : shapes) maps_.push_back(stretch(t, shape, points));
  }

  /// The shape that the index arrays broadcast to, and that of the other axes.
  Shape points;
  Shape plain;

  /// A shape or an index of the result, from its two parts.
  std::vector<Sym> combine(const std::vector<Sym>& point, std::vector<Sym> rest) const {
    rest.insert(rest.begin() + first_, point.begin(), point.end());
    return rest;
  }

  /// Reads and checks the subscripts at one point, then visits each element that they select.
  void each_element(Tracer& t, const Index& point,
                    const std::function<void(const Memlet&, const Index&)>& visit) const {
    const Array& source = selection_.source;
    Index index(source.rank());
    auto map = maps_.begin();
    for (int axis = 0; axis < source.rank(); ++axis) {
      const std::optional<Array>& subscripts = selection_.indices[axis];
      if (!subscripts) continue;
      index[axis] = t.symbol(subscripts->at((*map++)(point)));
      if (!selection_.masked.contains(axis))
        index[axis] = normalise(t, index[axis], source.shape()[axis], axis);
    }
    t.nest(Nest::Kind::map, plain, {}, [&](const Index& rest) {
      auto next = rest.begin();
      for (int axis = 0; axis < source.rank(); ++axis)
        if (!selection_.indices[axis]) index[axis] = *next++;
      visit(source.element(index), combine(point, rest));
    });
  }

 private:
  Selection selection_;
  std::vector<Array::IndexMap> maps_;
  std::size_t first_ = 0;
};

Value list_positions(Tracer& t, const Array& array) {
  const Array mask = array.dtype() == DType::b8 ? t.store(array) : copy(t, array, DType::b8, {});
  const Sym count =
      t.symbol(reduce(t, Prim::add, Expr(Sym(0)), mask.shape(), mask.order(),
                      [&](const Index& index) { return mask.at(index).cast(DType::i64); }));
  t.assume(count >= 0);
  std::vector<Value> positions;
  Call call{"nonzero", {mask.window()}, {}};
  for (int axis = 0; axis < mask.rank(); ++axis) {
    positions.emplace_back(t.allocate(DType::i64, {count}));
    call.outputs.push_back(positions.back().as<Array>()->window());
  }
  t.emit(call);
  return Value::tuple(std::move(positions));
}

}  // namespace

Array gather(Tracer& t, const Selection& selection) {
  const Plan plan(t, selection);
  Array result = t.allocate(selection.source.dtype(), plan.combine(plan.points, plan.plain));
  t.nest(Nest::Kind::map, plan.points, {}, [&](const Index& point) {
    plan.each_element(t, point, [&](const Memlet& element, const Index& index) {
      t.emit(Tasklet{result.element(index), Expr(element)});
    });
  });
  return result;
}

// The points are visited in order, because they may repeat: the last one wins, or all accumulate.
void scatter(Tracer& t, const Selection& selection, const Value& value, const Value* combine) {
  const DType dtype = selection.source.dtype();
  Selection own = selection;
  for (int axis = 0; axis < std::ssize(own.indices); ++axis)
    if (auto& index = own.indices[axis];
        index && index->dtype() == dtype && !own.masked.contains(axis))
      index = copy(t, *index, dtype, {});
  const Plan plan(t, own);
  const Value operand = to_operand(t, value);
  const DType given = combine ? result_type({&operand, 1}) : dtype;
  const Array::Elements values = snapshot(t, operand, plan.combine(plan.points, plan.plain), given);
  t.settle();
  t.nest(Nest::Kind::loop, plan.points, {}, [&](const Index& point) {
    plan.each_element(t, point, [&](const Memlet& element, const Index& index) {
      Expr stored = values(index);
      if (combine)
        stored = t.call(*combine, {{Number{Expr(element)}, Number{stored}}}).as<Number>()->expr;
      t.emit(Tasklet{element, stored.cast(dtype)});
    });
  });
}

// Several uses of one mask then have one length, which spares broadcasting at run time.
std::vector<Array> nonzero(Tracer& t, const Array& mask) {
  if (mask.rank() == 0) t.raise("ValueError", "Calling nonzero on 0d arrays is not allowed.");
  const Value positions = t.remember(mask, [&] { return list_positions(t, mask); });
  std::vector<Array> arrays;
  for (const Value& axis : *positions.items()) arrays.push_back(*axis.as<Array>());
  return arrays;
}

}  // namespace triode::numpy
