// Arrays, stored and deferred.

#include <triode/trace/tracer.hpp>

namespace triode {
namespace {

std::vector<int> or_row_major(std::vector<int> order, const Shape& shape) {
  return order.empty() ? *Layout::dense(shape).order : std::move(order);
}

}  // namespace

struct Array::State {
  DType dtype;
  Shape shape;
  std::vector<int> order;
  bool writeable = true;
  std::optional<Container> container{};
  IndexMap map{};  ///< Empty for the whole container.
  Elements elements{};
};

Array::Array(const Container& container, bool writeable, std::vector<int> order) {
  if (order.empty()) order = container.layout().order.value_or(order);
  state_ = std::make_shared<State>(State{container.dtype(), container.shape(),
                                         or_row_major(std::move(order), container.shape()),
                                         writeable, container});
}

DType Array::dtype() const { return state_->dtype; }
const Shape& Array::shape() const { return state_->shape; }
const std::vector<int>& Array::order() const { return state_->order; }
bool Array::writeable() const { return state_->writeable; }
bool Array::stored() const { return state_->container.has_value(); }

Expr Array::at(const Index& index) const {
  return stored() ? Expr(element(index)) : state_->elements(index);
}

Memlet Array::element(const Index& index) const {
  return {state_->container.value(), state_->map ? state_->map(index) : index};
}

Window Array::window() const {
  std::vector<Dim> dims;
  Index index;
  for (const Sym& extent : shape()) {
    dims.push_back({Symbol(std::string(1, static_cast<char>('i' + dims.size() % 8))), 0, extent});
    index.emplace_back(dims.back().index);
  }
  return {dims, element(index)};
}

std::vector<Sym> Array::strides() const { return window().strides().value(); }

Array Array::view(Shape shape, IndexMap map, std::vector<int> order) const {
  order = or_row_major(std::move(order), shape);
  if (state_->map)
    map = [outer = state_->map, inner = std::move(map)](const Index& i) { return outer(inner(i)); };
  return Array(
      std::make_shared<State>(State{dtype(), std::move(shape), std::move(order), writeable(),
                                    state_->container.value(), std::move(map)}));
}

Array Array::read_only() const {
  const auto copy = std::make_shared<State>(*state_);
  copy->writeable = false;
  return Array(copy);
}

Container Array::container(Builder& builder) const {
  const Container& whole = state_->container.value();
  if (!state_->map) return whole;
  const Layout dense = Layout::dense(shape(), order());
  const Layout layout = dense.strides == strides() ? dense : Layout::strided(shape(), strides());
  const Sym offset = whole.address(element(Index(shape().size())).index);
  if (offset == 0 && layout == whole.layout()) return whole;
  return builder.declare(Container::view(whole.name(), dtype(), layout, whole, offset));
}

Array Tracer::allocate(DType dtype, const Shape& shape, std::vector<int> order) {
  Shape extents;
  for (const Sym& extent : shape) extents.push_back(simplify(extent));
  return Array(temporary(dtype, Layout::dense(extents, std::move(order))));
}

Array Tracer::compute(DType dtype, const Shape& shape, const std::vector<int>& order,
                      const Array::Elements& elements) {
  Array result = allocate(dtype, shape, order);
  nest(Nest::Kind::map, shape, order, [&](const Index& index) {
    const Expr value = elements(index);
    emit(Tasklet{result.element(index), value.cast(dtype)});
  });
  return result;
}

Array Tracer::defer(DType dtype, const Shape& shape, std::vector<int> order,
                    Array::Elements elements) {
  // They may be computed for a later line, or for a caller.
  elements = [own = std::move(elements), origin = span](const Index& index) {
    return own(index).from(origin);
  };
  const auto state =
      std::make_shared<Array::State>(Array::State{.dtype = dtype,
                                                  .shape = shape,
                                                  .order = or_row_major(std::move(order), shape),
                                                  .elements = std::move(elements)});
  deferred_.push_back(state);
  return Array(state);
}

const Array& Tracer::store(const Array& array) {
  Array::State& state = *array.state_;
  if (state.container) return array;
  state.container =
      compute(state.dtype, state.shape, state.order, state.elements).state_->container;
  state.elements = nullptr;
  return array;
}

// Newest first: storing a result lets go of the parts that it was made from.
void Tracer::settle() {
  remembered_.clear();
  while (!deferred_.empty()) {
    const std::shared_ptr<Array::State> state = deferred_.back().lock();
    deferred_.pop_back();
    if (state) store(Array(state));
  }
}

Value Tracer::remember(const Array& key, const std::function<Value()>& work) {
  for (const Remembered& known : remembered_)
    if (known.key.is(key) && known.block == block()) return known.value;
  Value value = work();
  remembered_.push_back({key, block(), value});
  return value;
}

}  // namespace triode
