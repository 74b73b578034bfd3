// Integer arrays and masks as subscripts.

#include "float_errors.hpp"
#include "memory_order.hpp"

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

  /// In memory the points are slowest, wherever they stand in the shape. They follow the index
  /// arrays only if each selects a single element.
  Order result_order(Tracer& t) const {
    std::vector<Array> arrays;
    std::vector<int> plain_axes;
    for (int axis = 0; axis < selection_.source.rank(); ++axis)
      selection_.indices[axis] ? arrays.push_back(*selection_.indices[axis])
                               : plain_axes.push_back(axis);
    const auto rank = static_cast<int>(points.size()), first = static_cast<int>(first_);
    Order order = product(plain) == 1 ? common_order(t, arrays, rank) : row_major(rank);
    for (int& axis : order) axis += first;
    for (const int axis : order_among(kept_order(t, selection_.source), plain_axes))
      order.push_back(axis < first ? axis : axis + rank);
    return order;
  }

  /// Checks the subscripts at every point, so that each_element() need not.
  void check_all(Tracer& t) {
    const auto needs_check = [&](int axis) {
      return selection_.indices[axis] && !selection_.masked.contains(axis);
    };
    if (std::ranges::none_of(row_major(selection_.source.rank()), needs_check)) return;
    t.nest(Nest::Kind::map, points, {}, [&](const Index& point) { subscripts_at(t, point); });
    checked_ = true;
  }

  /// Visits each element that the subscripts at one point select.
  void each_element(Tracer& t, const Index& point,
                    const std::function<void(const Memlet&, const Index&)>& visit) const {
    const Array& source = selection_.source;
    Index index = subscripts_at(t, point);
    t.nest(Nest::Kind::map, plain, {}, [&](const Index& rest) {
      auto next = rest.begin();
      for (int axis = 0; axis < source.rank(); ++axis)
        if (!selection_.indices[axis]) index[axis] = *next++;
      visit(source.element(index), combine(point, rest));
    });
  }

 private:
  /// An index into the source, in which those of the plain axes are missing.
  Index subscripts_at(Tracer& t, const Index& point) const {
    Index index(selection_.source.rank());
    auto map = maps_.begin();
    for (int axis = 0; axis < std::ssize(index); ++axis) {
      const std::optional<Array>& subscripts = selection_.indices[axis];
      if (!subscripts) continue;
      const Sym given = t.symbol(subscripts->at((*map++)(point)));
      const Sym& extent = selection_.source.shape()[axis];
      if (checked_) t.assume(-extent <= given && given < extent);
      index[axis] = selection_.masked.contains(axis) ? given : normalise(t, given, extent, axis);
    }
    return index;
  }

  Selection selection_;
  std::vector<Array::IndexMap> maps_;
  std::size_t first_ = 0;
  bool checked_ = false;
};

/// One step of ufunc.at, whose errors are raised only at its end.
Expr combined(Tracer& t, const Value& ufunc, const Expr& old, const Expr& value,
              const FaultLog& log) {
  const std::vector<Value> operands{Number{old}, Number{value}};
  const Value result = [&] {
    const Quiet quiet(t);
    return t.call(ufunc, {operands});
  }();
  const std::string& name = ufunc.as<Builtin>()->name;
  log.add(ufunc_faults(t, name.substr(name.find('.') + 1), operands, result, {}, false));
  return result.as<Number>()->expr;
}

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

Array gather(Tracer& t, const Selection& selection, bool in_c_order) {
  const Plan plan(t, selection);
  Array result = t.allocate(selection.source.dtype(), plan.combine(plan.points, plan.plain),
                            in_c_order ? Order() : plan.result_order(t));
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
  Plan plan(t, own);
  const Value operand = to_operand(t, value);
  const DType given = combine ? result_type({&operand, 1}) : dtype;
  const Array::Elements values = snapshot(t, operand, plan.combine(plan.points, plan.plain), given);
  // NumPy writes nothing if a subscript is out of bounds. Nobody sees a temporary after that.
  const Container root = own.source.element(Index(own.source.rank())).container.root();
  if (t.program.strict && root.role() != Container::Role::temporary) plan.check_all(t);
  const FaultLog log(t);
  if (operand.as<Array>() || !operand.as<Number>()->python) log.add(cast_faults(t, operand, given));
  t.settle();
  const auto store = [&](const Index& point) {
    plan.each_element(t, point, [&](const Memlet& element, const Index& index) {
      const Expr given_here = values(index);
      const Expr stored =
          combine ? combined(t, *combine, Expr(element), given_here, log) : given_here;
      t.emit(Tasklet{element, stored.cast(dtype)});
    });
  };
  t.nest(Nest::Kind::loop, plan.points, {}, store,
         combine ? Nest::Order::library : Nest::Order::fixed);
  raise_faults(t, log.faults(), combine ? "at" : "cast");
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
