#include <triode/ir/container.hpp>

#include <atomic>
#include <numeric>

#include <triode/support/text.hpp>

namespace triode {

Layout Layout::dense(Shape shape, std::vector<int> order) {
  if (order.empty()) {
    order.resize(shape.size());
    std::iota(order.begin(), order.end(), 0);
  }
  std::vector<Sym> strides(shape.size());
  Sym stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    strides.at(*axis) = stride;
    stride = stride * shape.at(*axis);
  }
  return {std::move(shape), std::move(strides), std::move(order)};
}

Layout Layout::strided(Shape shape, std::vector<Sym> strides) {
  Layout row_major = dense(shape);
  if (row_major.strides == strides) return row_major;
  return {std::move(shape), std::move(strides), std::nullopt};
}

struct Container::Data {
  Role role;
  std::string name;
  DType dtype;
  Layout layout;
  std::optional<Container> base{};
  Sym offset{};
  FlatSet<Symbol> symbols{};
  std::string place{};
  Sharding sharding{};
};

Container::Container(Data data) {
  static std::atomic<std::uint64_t> next{0};
  id_ = ++next;
  for (const Sym& extent : data.layout.shape) data.symbols.merge(extent.symbols());
  for (const Sym& stride : data.layout.strides) data.symbols.merge(stride.symbols());
  data.symbols.merge(data.offset.symbols());
  if (data.base) data.symbols.merge(data.base->symbols());
  data_ = std::make_shared<const Data>(std::move(data));
}

Container::Container(Role role, std::string name, DType dtype, Layout layout)
    : Container(Data{role, std::move(name), dtype, std::move(layout)}) {}

Container Container::temporary(std::string name, DType dtype, Shape shape) {
  return {Role::temporary, std::move(name), dtype, Layout::dense(std::move(shape))};
}

Container Container::view(std::string name, DType dtype, Layout layout, Container base,
                          Sym offset) {
  return Container(Data{Role::view, std::move(name), dtype, std::move(layout), std::move(base),
                        std::move(offset)});
}

Container Container::placed(std::string place) const {
  Data data = *data_;
  data.place = std::move(place);
  return Container(std::move(data));
}

Container Container::sharded(Sharding sharding) const {
  if (sharding) sharding.check(rank());
  Data data = *data_;
  data.sharding = std::move(sharding);
  return Container(std::move(data));
}

const Sharding& Container::sharding() const { return data_->sharding; }
const std::string& Container::place() const { return root().data_->place; }
Container::Role Container::role() const { return data_->role; }
const std::string& Container::name() const { return data_->name; }
DType Container::dtype() const { return data_->dtype; }
const Layout& Container::layout() const { return data_->layout; }
const Container* Container::base() const { return data_->base ? &*data_->base : nullptr; }
const Sym& Container::offset() const { return data_->offset; }
const FlatSet<Symbol>& Container::symbols() const { return data_->symbols; }

Sym Container::address(const Index& index) const {
  Sym result = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis)
    result = result + index[axis] * strides().at(axis);
  return result;
}

std::string to_string(const Memlet& memlet) {
  if (memlet.index.empty()) return memlet.container.name();
  return format("{}[{}]", memlet.container, join(memlet.index));
}

std::pair<Dim, Dim> strip_mine(const Dim& dim, const Sym& size) {
  const Symbol block(dim.index.name() + "_tile");
  const Sym first = dim.begin + size * Sym(block);
  return {{block, 0, ceil_div(dim.extent(), size)}, {dim.index, first, min(first + size, dim.end)}};
}

Shape Window::shape() const {
  Shape result;
  for (const Dim& dim : dims) result.push_back(dim.extent());
  return result;
}

Memlet Window::at(const Index& position) const {
  Memlet element = memlet;
  for (Sym& subscript : element.index) {
    subscript = subscript.substitute([&](const Symbol& symbol) -> std::optional<Sym> {
      for (std::size_t k = 0; k < dims.size(); ++k)
        if (dims[k].index == symbol) return dims[k].begin + position.at(k);
      return std::nullopt;
    });
  }
  return element;
}

std::optional<std::vector<Sym>> Window::strides() const {
  const Sym address = memlet.container.address(memlet.index);
  std::vector<Sym> result;
  for (const Dim& dim : dims) {
    const std::optional<Sym> stride = address.slope(dim.index);
    if (!stride || std::ranges::any_of(dims, [&](const Dim& d) { return stride->uses(d.index); }))
      return std::nullopt;
    result.push_back(*stride);
  }
  return result;
}

}  // namespace triode
