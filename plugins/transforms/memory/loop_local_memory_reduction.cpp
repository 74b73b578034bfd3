// Shrinks a temporary to a ring along an axis that a loop sweeps with a window of fixed width.
//
//   temp t: f64[N + 1]; loop (i in 0:N) { t[i + 1] = f(t[i]) }
//   =>   temp t: f64[2]; loop (i in 0:N) { t[(i + 1) % 2] = f(t[i % 2]) }
//
// Two elements that share a slot are never in the window together, and the window does not turn
// back. What comes before the loop must keep to its first window, and what follows to its last.

#include <bit>

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct Ring {
  Container array;
  int axis;
  std::int64_t width;
};

/// Legal if every access to the axis keeps to a moving window, whose width it then sets.
Verdict sweeps(const Cursor& loop, Ring& ring) {
  const Dim& dim = loop.dims().front();
  const Footprint accesses = footprint(*loop, ring.array);
  const Sym& model = accesses.front().element.index[ring.axis];
  const Sym direction = model.slope(dim.index).value_or(0);
  const Sym origin = model.substitute(dim.index, 0);
  std::int64_t least = 0;
  std::int64_t most = 0;
  for (const Access& access : accesses) {
    const auto offset = (direction * (access.element.index[ring.axis] - model)).constant();
    if (!offset || (direction != 1 && direction != -1) || origin.symbols().intersects(access.inner))
      return refuse(access.span, "'{}' does not keep pace with '{}'", access.element, dim.index);
    least = std::min(least, *offset);
    most = std::max(most, *offset);
  }
  ring.width = most - least + 1;

  for (const int position : loop.region().users(ring.array)) {
    if (position == loop.position()) continue;
    const bool before = position < loop.position();
    const Cursor user = loop.sibling(position);
    const Sym centre = model.substitute(dim.index, before ? dim.begin : dim.end - 1);
    for (const Access& access : footprint(*user, ring.array)) {
      const Sym offset = direction * (access.element.index[ring.axis] - centre);
      if (!user.facts().with(access.domain).proves(least <= offset && offset <= most))
        return refuse(access.span, "'{}' may lie outside the loop's {} window", access.element,
                      before ? "first" : "last");
    }
  }
  return legal;
}

/// The first that there is. If there is none, `why` says why not.
std::optional<Ring> find_ring(const Cursor& loop, const Containers& arrays, Verdict& why) {
  why = refuse(loop->span(), "it writes no temporary array that could be smaller");
  for (const Container& array : arrays) {
    for (int axis = array.rank() - 1; axis >= 0; --axis) {
      Ring ring{array, axis, 0};
      if (const Verdict verdict = sweeps(loop, ring); verdict.refused()) {
        why = verdict;
      } else if (!loop.facts().proves(array.shape()[axis] <= ring.width)) {
        return ring;
      }
    }
  }
  return std::nullopt;
}

struct LoopLocalMemoryReduction {
  static constexpr auto name = "LoopLocalMemoryReduction";
  static constexpr auto help = "Shrinks a temporary that a loop sweeps to a circular buffer";

  struct Match {
    Cursor loop;
    Containers arrays;
  };
  static auto pattern() {
    return match::loop(&Match::loop).writes(match::temporary(&Match::arrays));
  }

  struct Params {
    bool next_power_of_two = true;
  };
  static constexpr auto params = std::tuple{param("next_power_of_two", &Params::next_power_of_two,
                                                  "round the size up, for a cheaper remainder")};

  static Verdict check(const Match& m, const Params&) {
    Verdict why;
    return find_ring(m.loop, m.arrays, why) ? legal : why;
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    Verdict unused;
    const Ring ring = *find_ring(m.loop, m.arrays, unused);
    const std::int64_t size =
        p.next_power_of_two ? std::bit_ceil<std::uint64_t>(ring.width) : ring.width;
    Shape shape = ring.array.shape();
    shape[ring.axis] = size;
    const Container smaller =
        Container(Container::Role::temporary, ring.array.name(), ring.array.dtype(),
                  Layout::dense(shape, *ring.array.layout().order))
            .placed(ring.array.place());
    rw.replace_region(m.loop, Remap().set(ring.array, smaller, [&](Index index) {
      index[ring.axis] = mod(index[ring.axis], size);
      return index;
    })(m.loop.region()));
  }
};

TRIODE_PLUGIN(LoopLocalMemoryReduction)

}  // namespace
