// What the transformations of searches and scans have in common.

#pragma once

#include <triode/analysis/cost.hpp>
#include <triode/ir/cursor.hpp>
#include <triode/ir/remap.hpp>
#include <triode/plugin/phase.hpp>

namespace triode::recurrences {

/// Once nests are fused, and before a recurrence is vectorised across its neighbours.
inline constexpr Phase in_chunks{"chunk", Phase::distribute, Phase::schedule};

/// A range cut into at most 64 chunks, each of which has a multiple of `unit` points.
struct Chunks {
  static constexpr int most = 64;

  Chunks(const Dim& dim, int unit)
      : size{Symbol("chunk_size"), Expr(unit * max(ceil_div(dim.extent(), most * unit), 1))},
        all{Symbol("chunk"), 0, min(ceil_div(dim.extent(), size.symbol), most)},
        whole(dim) {}

  Dim points(const Sym& chunk) const {
    const Sym first = whole.begin + chunk * size.symbol;
    return {whole.index, first, min(first + size.symbol, whole.end)};
  }

  /// It must come before any use of the others.
  Let size;
  Dim all;
  Dim whole;
};

/// Whether the loop runs across the rows of some array, and not along them.
inline bool is_strided(const Cursor& loop) {
  return any_element(loop.body(), [&](const Memlet& element) {
    return stride_along(element, loop.dims().front().index) == Stride::scattered;
  });
}

/// A reduce of one update, under an index of its own.
inline Op reduced(const Dim& range, const Tasklet& update, const Span& span) {
  return Remap().refresh_definitions()(
      Op(Nest{Nest::Kind::reduce, {range}, Region({Op(update, span)})}, span));
}

/// Someone has chosen what lies on a device, so no kernel is made unasked.
inline bool has_transfers(const Program& program) {
  return holds(program.body,
               [](const Op& op) { return op.as<Call>() && op.as<Call>()->kind == "transfer"; });
}

}  // namespace triode::recurrences
