#include "growing.hpp"

#include "evaluator.hpp"

namespace triode::python {
namespace {

using Form = ItemForm::Kind;

constexpr std::int64_t first_capacity = 16;

Expr load(const Container& scalar) { return Expr(Memlet{scalar}); }

Container counter(Builder& builder, const std::string& suffix, const Sym& initial) {
  Container scalar = builder.declare(Container::temporary(builder.hint + suffix, DType::i64));
  builder.emit(Tasklet{{scalar}, Expr(initial)});
  return scalar;
}

Form form_of(const Value& item) {
  if (item.as<Number>()) return Form::number;
  if (item.as<Array>()) return item.as<Array>()->rank() > 0 ? Form::array : Form::unknown;
  if (as_growing(item)) return Form::rows;
  if (!item.items()) return Form::unknown;
  return item.as<Sequence>()->kind == Sequence::Kind::list ? Form::list : Form::tuple;
}

bool is_leaf(const ItemForm& form) { return form.kind != Form::tuple && form.kind != Form::list; }

/// A row-major copy with the first two axes exchanged.
Array exchange_leading_axes(Tracer& tracer, const Array& array) {
  Shape shape = array.shape();
  std::swap(shape[0], shape[1]);
  return tracer.compute(array.dtype(), shape, {}, [&](Index index) {
    std::swap(index[0], index[1]);
    return array.at(index);
  });
}

}  // namespace

GrowingList* as_growing(const Value& value) {
  const auto* object = value.as<std::shared_ptr<Object>>();
  return object ? dynamic_cast<GrowingList*>(object->get()) : nullptr;
}

GrowingList::GrowingList(Evaluator& evaluator, ListPlan& plan)
    : evaluator_(evaluator), plan_(plan), count_(counter(evaluator, "_length", 0)) {
  if (plan.item.kind != Form::unknown) add_columns(plan.item);
}

void GrowingList::add_columns(const ItemForm& form) {
  for (const ItemForm& part : form.parts) add_columns(part);
  if (!is_leaf(form)) return;
  Column column{evaluator_.declare({Container::Role::carried, evaluator_.hint, form.dtype}),
                counter(evaluator_, "_capacity", first_capacity),
                {}};
  for (int axis = 0; axis < form.rank; ++axis)
    column.extents.push_back(counter(evaluator_, "_extent", 0));
  const Container first = evaluator_.temporary(form.dtype, Layout::dense({first_capacity}));
  evaluator_.emit(Carry{{{column.buffer, first}}});
  columns_.push_back(std::move(column));
}

void GrowingList::give_up(const std::string& reason) {
  plan_.forbid_growth(evaluator_.diagnostic("a list whose length varies " + reason));
  throw Replan();
}

Sym GrowingList::length() {
  if (fixed_length_) return *fixed_length_;
  Sym count = evaluator_.symbol(load(count_));
  evaluator_.assume(count >= 0);
  return count;
}

void GrowingList::fix_length(const Sym& count) {
  if (!plan_.resized)
    fixed_length_ = evaluator_.assure(count >= 0) ? count : evaluator_.simplify(max(count, 0));
}

void GrowingList::begin_resize() {
  if (readers.any()) give_up("cannot change in a loop over itself; use 'while' and an index");
  if (!fixed_length_) return;
  plan_.resized = true;
  throw Replan();
}

/// Collects the item's leaves, and widens `form` to hold them.
void GrowingList::split(const Value& item, ItemForm& form, std::vector<Value>& leaves) {
  const Form kind = form_of(evaluator_.usable(item, ""));
  if (kind == Form::unknown || evaluator_.class_of(item))
    give_up(format("cannot hold {}; append numbers, arrays or plain tuples of them", item));
  const Value leaf = kind == Form::rows ? as_growing(item)->to_array() : item;
  const int rank = leaf.as<Array>() ? leaf.as<Array>()->rank() : 0;
  const std::size_t width = item.items() ? item.items()->size() : 0;
  if (form.kind == Form::unknown)
    form = {.kind = kind, .rank = rank, .parts = std::vector<ItemForm>(width)};
  if (form.kind != kind || form.rank != rank || form.parts.size() != width ||
      (!is_leaf(form) && width == 0))
    give_up(
        format("needs items of one form, and {} is unlike the others; use several lists", item));

  if (!is_leaf(form)) {
    evaluator_.seal(item);
    for (std::size_t k = 0; k < width; ++k) split(item.items()->at(k), form.parts[k], leaves);
    return;
  }
  if (kind == Form::rows) as_growing(item)->readers.freeze();
  const auto* number = leaf.as<Number>();
  form.dtype = promote(form.dtype, number ? number->dtype() : leaf.as<Array>()->dtype());
  form.python = form.python && number && number->python;
  leaves.push_back(leaf);
}

std::vector<Value> GrowingList::leaves_of(const Value& item) {
  if (readers.frozen()) give_up("cannot change once it is inside another; append a copy");
  ItemForm form = plan_.item;
  std::vector<Value> leaves;
  split(item, form, leaves);
  if (form == plan_.item) return leaves;
  plan_.item = form;
  throw Replan();
}

Shape GrowingList::shape_of(const Column& column) {
  if (column.shape) return *column.shape;
  Shape shape;
  for (const Container& extent : column.extents) {
    shape.push_back(evaluator_.symbol(load(extent)));
    evaluator_.assume(shape.back() >= 0);
  }
  return shape;
}

/// The shape of a leaf, which must be that of the `count` that are already there.
Shape GrowingList::admit(Column& column, const Value& leaf, const Sym& count) {
  Shape shape = leaf.as<Array>() ? leaf.as<Array>()->shape() : Shape{};
  for (Sym& extent : shape) extent = evaluator_.simplify(extent);
  const auto lasting = [&](const Sym& n) { return evaluator_.example(n) || born.follows(n); };
  if (!plan_.ragged && !column.shape && std::ranges::all_of(shape, lasting)) column.shape = shape;

  const Shape others = shape_of(column);
  Sym agrees = 1;
  for (std::size_t k = 0; k < shape.size(); ++k) agrees = agrees && equal(shape[k], others[k]);
  if (!plan_.ragged && (!column.shape || evaluator_.decide(agrees) != true)) {
    // Unrolling needs no such promise, so it is tried first.
    plan_.ragged = true;
    plan_.mode = ListPlan::Mode::unrolled;
    throw Replan();
  }
  if (plan_.ragged)
    evaluator_.require(equal(count, 0) || agrees, "ValueError",
                       "the arrays in a list whose length varies must all have one shape");
  for (std::size_t k = 0; k < shape.size(); ++k)
    evaluator_.emit(Tasklet{{column.extents[k]}, Expr(shape[k])});
  return shape;
}

Array GrowingList::view(const Column& column, const Shape& shape, const Sym& offset) {
  const Container& buffer = column.buffer;
  return Array(evaluator_.declare(
      Container::view(buffer.name(), buffer.dtype(), Layout::dense(shape), buffer, offset)));
}

void GrowingList::reserve(const Column& column, const Sym& used, const Sym& needed) {
  evaluator_.branch(Expr(Prim::lt, {load(column.capacity), Expr(needed)}), [&] {
    const Array old = view(column, {used}, 0);
    const Container larger =
        evaluator_.declare(Container::temporary(column.buffer.name(), old.dtype(), {2 * needed}));
    evaluator_.nest(Nest::Kind::map, {used}, {}, [&](const Index& index) {
      evaluator_.emit(Tasklet{{larger, index}, old.at(index)});
    });
    evaluator_.emit(Carry{{{column.buffer, larger}}});
    evaluator_.emit(Tasklet{{column.capacity}, Expr(2 * needed)});
  });
}

void GrowingList::write(const Column& column, const Shape& shape, const Sym& position,
                        const Value& leaf) {
  const Array place = view(column, shape, position * product(shape));
  const auto* array = leaf.as<Array>();
  evaluator_.nest(Nest::Kind::map, shape, {}, [&](const Index& index) {
    const Expr element = array ? array->at(index) : leaf.as<Number>()->expr;
    evaluator_.emit(Tasklet{place.element(index), element.cast(place.dtype())});
  });
  // An array that is not stored has no name through which it could be written.
  if (array && array->stored())
    evaluator_.copies.push_back({place.container(evaluator_),
                                 array->element(Index(shape.size())).container.root(), &plan_,
                                 evaluator_.span});
}

void GrowingList::append(const Value& item) {
  begin_resize();
  const std::vector<Value> leaves = leaves_of(item);
  const Sym count = length();
  for (std::size_t k = 0; k < leaves.size(); ++k) {
    const Shape shape = admit(columns_[k], leaves[k], count);
    reserve(columns_[k], count * product(shape), (count + 1) * product(shape));
    write(columns_[k], shape, count, leaves[k]);
  }
  evaluator_.emit(Tasklet{{count_}, Expr(count + 1)});
}

void GrowingList::set(const Sym& position, const Value& item) {
  const std::vector<Value> leaves = leaves_of(item);
  for (std::size_t k = 0; k < leaves.size(); ++k)
    write(columns_[k], admit(columns_[k], leaves[k], 1), position, leaves[k]);
}

/// The item at a position, or without one, all items as an array. `next` counts the columns.
Value GrowingList::assemble(const ItemForm& form, std::size_t& next, const Sym* position,
                            bool joined) {
  if (!is_leaf(form)) {
    std::vector<Value> parts;
    for (const ItemForm& part : form.parts) parts.push_back(assemble(part, next, position, joined));
    const auto kind = form.kind == Form::list ? Sequence::Kind::list : Sequence::Kind::tuple;
    Value whole = Value::sequence(kind, std::move(parts));
    if (position || !joined) return whole;
    return exchange_leading_axes(evaluator_, *evaluator_.call("numpy.array", {whole}).as<Array>());
  }
  if ((position || !joined) && form.kind == Form::rows)
    give_up("cannot give back the lists that it holds; make it an array first");
  const Column& column = columns_[next++];
  Shape shape = shape_of(column);
  const Sym offset = position ? *position * product(shape) : 0;
  if (!position) shape.insert(shape.begin(), length());
  const Array source = view(column, shape, offset);
  if (shape.empty()) return Number{evaluator_.hold(source.at({})), form.python};

  Array copy = evaluator_.compute(form.dtype, shape, {}, [&](auto& i) { return source.at(i); });
  const Container storage = copy.container(evaluator_);
  if (position) evaluator_.copies.push_back({storage, storage, &plan_, evaluator_.span});
  return copy;
}

Value GrowingList::get(const Sym& position) {
  // If anything is ever appended, that will start another attempt.
  if (columns_.empty()) evaluator_.raise("IndexError", "list index out of range");
  std::size_t next = 0;
  return assemble(plan_.item, next, &position);
}

Value GrowingList::pop() {
  begin_resize();
  const Sym count = length();
  evaluator_.require(count > 0, "IndexError", "pop from empty list");
  evaluator_.emit(Tasklet{{count_}, Expr(count - 1)});
  return get(count - 1);
}

Value GrowingList::to_array() {
  if (columns_.empty()) return evaluator_.allocate(DType::f64, {0});
  std::size_t next = 0;
  return assemble(plan_.item, next, nullptr);
}

Value GrowingList::columns() {
  if (columns_.empty()) return Value::sequence(Sequence::Kind::list, {});
  if (plan_.ragged) give_up("can be returned only if its arrays are known to have one shape");
  std::size_t next = 0;
  return assemble(plan_.item, next, nullptr, false);
}

}  // namespace triode::python
