// What the points of a nest reduce into, and so what it takes to give them to different threads.

#pragma once

#include <triode/analysis/aliases.hpp>

namespace triode::cuda {

struct Reductions {
  /// One element that every point reduces into. Each thread keeps a part of it in a register.
  struct Total {
    Memlet element;
    Prim prim;
    /// Otherwise no point touches it, and it may not exist.
    Sym touched;
  };

  std::vector<Total> totals;
  /// Arrays in which points meet at elements that vary.
  FlatSet<Container> atomic;
};

/// The totals of a nest whose sums must follow NumPy's tree.
std::vector<Container> totals_with_tree(const Nest& nest, const Program& program);

/// Whether a thread that runs its points may need memory of its own.
bool has_local_arrays(const Op& nest);

/// Nothing if the points must run in order: for strict rounding, or because no atomic can serve.
/// `settled` holds the containers whose totals are kept further out.
std::optional<Reductions> reductions_of(const Op& nest, const Program& program,
                                        const Aliases& aliases,
                                        const FlatSet<Container>& settled = {});

/// The first of the `atomic` arrays that is dense and that the nest only adds to, as to a
/// histogram.
std::optional<Container> tallied_by(const Op& nest, const FlatSet<Container>& atomic,
                                    const Aliases& aliases);

}  // namespace triode::cuda
