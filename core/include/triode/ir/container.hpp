// Containers hold data; memlets name their elements.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <triode/ir/dtype.hpp>
#include <triode/ir/sharding.hpp>
#include <triode/symbolic/sym.hpp>

namespace triode {

using Shape = std::vector<Sym>;
using Index = std::vector<Sym>;

/// Where the elements of an array lie.
struct Layout {
  Shape shape{};
  std::vector<Sym> strides{};  ///< In elements.
  /// For a dense layout, the axes from slowest to fastest. Absent when strides are free.
  std::optional<std::vector<int>> order = std::vector<int>{};

  /// Row-major unless an order is given.
  static Layout dense(Shape shape, std::vector<int> order = {});
  static Layout strided(Shape shape, std::vector<Sym> strides);

  bool operator==(const Layout&) const = default;
};

/// An array, or with rank 0 a scalar. Like a symbol, it is identified by its definition.
class Container {
 public:
  enum class Role : std::uint8_t {
    argument,   ///< The caller's memory.
    temporary,  ///< Fresh and uninitialised in each execution of the region that owns it.
    view,       ///< Another container's storage under a new layout.
    carried,    ///< Whatever storage a Carry last handed it.
  };

  Container(Role role, std::string name, DType dtype, Layout layout = {});
  static Container temporary(std::string name, DType dtype, Shape shape = {});
  /// `offset` counts elements of `dtype` from the base's first.
  static Container view(std::string name, DType dtype, Layout layout, Container base, Sym offset);

  /// A new container like this one, in other memory. A view lies where its base does.
  Container placed(std::string place) const;
  /// Likewise, divided among ranks. Only an argument is: the rest follows when it is distributed.
  Container sharded(Sharding sharding) const;

  /// Grows with the time of definition.
  std::uint64_t id() const { return id_; }
  Role role() const;
  const std::string& name() const;
  DType dtype() const;
  const Layout& layout() const;
  /// A backend's word for the memory that it lies in, such as "device". Empty for the host's.
  const std::string& place() const;
  const Sharding& sharding() const;
  const Shape& shape() const { return layout().shape; }
  const std::vector<Sym>& strides() const { return layout().strides; }
  int rank() const { return static_cast<int>(shape().size()); }
  bool is_scalar() const { return role() == Role::temporary && rank() == 0; }

  /// Of a view; otherwise null and zero.
  const Container* base() const;
  const Sym& offset() const;
  /// The container at the end of the chain of bases.
  const Container& root() const { return base() ? base()->root() : *this; }

  /// Those that the layout needs, with the base's.
  const FlatSet<Symbol>& symbols() const;

  /// The element's distance from the first.
  Sym address(const Index& index) const;

  bool operator==(const Container& other) const { return id_ == other.id_; }
  auto operator<=>(const Container& other) const { return id_ <=> other.id_; }

 private:
  struct Data;
  explicit Container(Data data);

  std::uint64_t id_;
  std::shared_ptr<const Data> data_;
};

inline std::string to_string(const Container& container) { return container.name(); }

/// One element, in the container's own coordinates however deeply it is nested. Slices,
/// transposes and broadcasts are folded into the index.
struct Memlet {
  Container container;
  Index index{};

  bool uses(const Symbol& symbol) const {
    return std::ranges::any_of(index, [&](const Sym& subscript) { return subscript.uses(symbol); });
  }
  /// Whether its subscripts use no other symbols.
  bool is_fixed_by(const FlatSet<Symbol>& known) const {
    return std::ranges::all_of(index, [&](const Sym& s) { return known.includes(s.symbols()); });
  }

  bool operator==(const Memlet&) const = default;
};

std::string to_string(const Memlet& memlet);

/// An index and its half-open range. The step is always one: others are folded into the memlets.
struct Dim {
  Symbol index;
  Sym begin;
  Sym end;

  /// Negative for some empty ranges.
  Sym extent() const { return end - begin; }
  Sym contains(const Sym& value) const { return begin <= value && value < end; }
  bool range_uses(const Symbol& symbol) const { return begin.uses(symbol) || end.uses(symbol); }
  /// Whether its range uses no other symbols.
  bool is_fixed_by(const FlatSet<Symbol>& known) const {
    return known.includes(begin.symbols()) && known.includes(end.symbols());
  }
  /// False unless its extent is a constant.
  bool has_fewer_than(std::int64_t points) const {
    return extent().constant().value_or(points) < points;
  }
};

/// The blocks of `size` points that cover `dim`, and the points of one block under the old index.
std::pair<Dim, Dim> strip_mine(const Dim& dim, const Sym& size);

/// The array of the elements that `memlet` names as `dims` vary: a library node's operand.
struct Window {
  std::vector<Dim> dims;
  Memlet memlet;

  Shape shape() const;
  /// The element at a position that counts from zero.
  Memlet at(const Index& position) const;
  /// In elements, or nothing if the window is not evenly spaced.
  std::optional<std::vector<Sym>> strides() const;
};

}  // namespace triode
