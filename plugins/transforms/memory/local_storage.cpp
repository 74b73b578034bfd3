// Lets a nest work on a small dense buffer in place of the part of an array that it touches.
//
//   map (i in tile) { ... A[i, k] ... }
//   =>   copy in; map (i in tile) { ... a[i - first] ... }; copy out
//
// The part is a bounding box, so the copies may touch elements that the nest did not. Other
// iterations of the maps around it must not mind that.

#include <triode/analysis/box.hpp>
#include <triode/analysis/isolation.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

/// T says which arrays it `suits` and what a nest becomes when one is `staged`.
template <class T>
struct Staging {
  struct Match {
    Cursor nest;
  };
  static auto pattern() { return match::op<Nest>(&Match::nest); }

  struct Params {
    std::string array;
    std::string prefix = "trans_";
  };
  static constexpr auto params =
      std::tuple{param("array", &Params::array, "which one; by default the first that suits"),
                 param("prefix", &Params::prefix, "for the buffer's name")};

  static Region staged(const Cursor& nest, const Container& array, const Params& p) {
    const Box box = bounding_box(footprint(*nest, array), nest.facts());
    const Buffer buffer(p.prefix + array.name(), array, box, nest.facts());
    return Region(T::staged(nest, array, buffer), {buffer.container()});
  }

  static Verdict can_stage(const Cursor& nest, const Container& array, const Params& p) {
    if (nest->effects().exits > 0 && nest->effects().writes.contains(array))
      return refuse(nest->span(), "control may leave before '{}' is written back", array);
    // After a raise the buffer is never written back.
    return reorders_raises(footprint(*nest), footprint(*nest, array), nest)
        .and_then([&] { return reached_by_name(nest, array); })
        .and_then([&] {
          if (!nest->effects().exposed.contains(array)) return legal;
          return refuse(nest->span(), "this also reaches '{}' through a view", array);
        })
        .and_then([&] { return T::suits(nest, array); })
        .and_then([&] {
          if (!written_in_parallel(nest, array)) return legal;
          return keeps_iterations_apart(nest, staged(nest, array, p), array);
        });
  }

  /// The first array that can be staged. If there is none, `why` says why not.
  static std::optional<Container> choose(const Cursor& nest, const Params& p, Verdict& why) {
    why = p.array.empty() ? refuse(nest->span(), "this {} no array", T::verb)
                          : refuse(nest->span(), "this {} no array '{}'", T::verb, p.array);
    FlatSet<Container> tried;
    for (const Access& access : footprint(*nest)) {
      const Container& array = access.container();
      if (!T::is_candidate(access) || (!p.array.empty() && array.name() != p.array)) continue;
      if (!tried.insert(array)) continue;
      const Verdict verdict = can_stage(nest, array, p);
      if (!verdict.refused()) return array;
      if (tried.size() == 1) why = verdict;
    }
    return std::nullopt;
  }

  static Verdict check(const Match& m, const Params& p) {
    Verdict why;
    return choose(m.nest, p, why) ? legal : why;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    Verdict unused;
    rw.replace(m.nest, staged(m.nest, *choose(m.nest, p, unused), p));
  }
};

Tasklet fetch(const Memlet& element, const Memlet& place) { return {place, Expr(element)}; }
Tasklet store(const Memlet& element, const Memlet& place) { return {element, Expr(place)}; }

struct Reads {
  static constexpr auto verb = "reads";
  static bool is_candidate(const Access& a) { return !a.writes() && a.container().rank() > 0; }

  static Verdict suits(const Cursor& nest, const Container& array) {
    if (!nest->effects().writes.contains(array)) return legal;
    return refuse(nest->span(), "this also writes '{}'; OutLocalStorage stages both ways", array);
  }

  static std::vector<Op> staged(const Cursor& nest, const Container&, const Buffer& buffer) {
    return {buffer.each(fetch, nest->span()), buffer.redirect(*nest)};
  }
};

struct Writes {
  static constexpr auto verb = "writes";
  static bool is_candidate(const Access& a) { return a.writes() && a.container().rank() > 0; }

  static Verdict suits(const Cursor& nest, const Container& array) {
    return moves_total(nest, array);
  }

  /// The old contents are fetched if the nest reads them, or if storing the box would lose them.
  static std::vector<Op> staged(const Cursor& nest, const Container& array, const Buffer& buffer) {
    const Op read_back = buffer.each(fetch, nest->span());
    std::vector<Op> ops{buffer.redirect(*nest), buffer.each(store, nest->span())};
    if (live_on_entry(Region({*nest, read_back}), array, nest.facts()))
      ops.insert(ops.begin(), read_back);
    return ops;
  }
};

/// The buffer starts at the identity, so combining an untouched element changes nothing.
struct Totals {
  static constexpr auto verb = "reduces into";
  static bool is_candidate(const Access& a) { return a.reduction.has_value(); }

  static Verdict suits(const Cursor& nest, const Container& array) {
    const Footprint accesses = footprint(*nest, array);
    for (const Access& access : accesses) {
      if (!access.reduction || access.reduction != accesses.front().reduction)
        return refuse(access.span, "this uses '{}' for more than one reduction", array);
      if (access.reduction == Prim::mul && is_complex(array.dtype()))
        return refuse(access.span, "even a factor of one could change an infinity in '{}'", array);
    }
    return rounds(*accesses.front().reduction, array.dtype())
               ? regroups_terms(nest, order_of(nest.get<Nest>(), nest.program()))
               : legal;
  }

  static std::vector<Op> staged(const Cursor& nest, const Container& array, const Buffer& buffer) {
    const Prim prim = *footprint(*nest, array).front().reduction;
    const auto clear = [&](const Memlet&, const Memlet& place) {
      return Tasklet{place, neutral(prim, array.dtype())};
    };
    const auto combine = [&](const Memlet& element, const Memlet& place) {
      return Tasklet{element, Expr(place), prim};
    };
    return {buffer.each(clear, nest->span()), buffer.redirect(*nest),
            buffer.each(combine, nest->span())};
  }
};

struct InLocalStorage : Staging<Reads> {
  static constexpr auto name = "InLocalStorage";
  static constexpr auto help = "Copies what a nest reads of an array into a dense buffer first";
};

struct OutLocalStorage : Staging<Writes> {
  static constexpr auto name = "OutLocalStorage";
  static constexpr auto help = "Lets a nest write to a dense buffer that is then copied out";
};

struct AccumulateTransient : Staging<Totals> {
  static constexpr auto name = "AccumulateTransient";
  static constexpr auto help = "Lets a nest reduce into a private buffer that is combined once";
};

TRIODE_PLUGIN(InLocalStorage)
TRIODE_PLUGIN(OutLocalStorage)
TRIODE_PLUGIN(AccumulateTransient)

}  // namespace
