// A region that is being written, and small pieces of IR that the whole plugin uses.

#pragma once

#include <triode/ir/nests.hpp>
#include <triode/ir/remap.hpp>

namespace triode::gradients {

struct Draft {
  Span span{};
  std::vector<Op> ops{};
  std::vector<Container> locals{};

  void add(Op::Variant what) { ops.emplace_back(std::move(what), span); }
  void add(const Op& op) { ops.push_back(op); }
  void add(const Region& region);

  Container declare(Container container) { return locals.emplace_back(std::move(container)); }
  Container temporary(std::string name, DType dtype, Shape shape = {});
  /// A new scalar that starts with this value.
  Memlet variable(std::string name, const Expr& value);
  Sym let(std::string name, const Expr& value);
  /// Storage of its own with the shape of `original`, and with its strides too if asked.
  Container like(const Container& original, std::string name, DType dtype, bool same_strides);

  /// Sets each element of `to` to `change` of that of `from`.
  void copy(const Window& to, const Window& from,
            const std::function<Expr(const Expr&)>& change = {});
  void accumulate(const Window& to, const Window& from);
  void clear(const Window& window);

  Region region() const { return Region(ops, locals); }
};

inline Expr zero(DType dtype) { return Expr::number(0, dtype); }
inline Expr integer(const Sym& value) { return Expr(value); }
inline Window scalar_window(const Memlet& element) { return {{}, element}; }
Sym bytes_of(const Shape& shape, DType dtype);

/// A derivative is of its value's type, but f16 has no sums.
inline DType derivative_type(DType dtype) { return dtype == DType::f16 ? DType::f32 : dtype; }

/// How far the first element of an array lies from its lowest, and how many it spans.
std::pair<Sym, Sym> origin_and_span(const Container& array);

/// Puts in the place of each operation what `change` gives for it, if anything. The operations
/// inside one come first.
Region expanded(const Region& region,
                const std::function<std::optional<Region>(const Op&)>& change);

/// The operations from `begin` to `end`, with the locals that no earlier one uses.
Region part_of(const Region& region, int begin, int end);

inline Region refreshed(const Region& region) { return Remap().refresh_definitions()(region); }

/// The roots of the containers whose elements it sets, its own locals included.
FlatSet<Container> stores_of(const Op& op);

/// Whether it may set an element of the root, under any name that it gives to that storage.
bool may_write(const Region& region, const Container& root);

inline bool is_sequential(const Op& op) { return op.as<While>() || op.as(Nest::Kind::loop); }

}  // namespace triode::gradients
