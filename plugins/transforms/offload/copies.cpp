// Moves one operation to the device, with copies of its data around it.
//
//   S(A, B)   =>   gpu_A = A; S(gpu_A, gpu_B); B = gpu_B
//
// A program that has such transfers is taken as placed: the backend moves nothing else unasked.

#include <triode/analysis/box.hpp>
#include <triode/analysis/isolation.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

#include "kernels.hpp"
#include "placement.hpp"

namespace triode::offload {
namespace {

struct Copying {
  struct Match {
    Cursor op;

    /// A scalar that is only read is passed by value.
    FlatSet<Container> copied() const {
      FlatSet<Container> found;
      for (const Access& access : footprint(*op))
        if (!is_on_device(access.container()) && (access.container().rank() > 0 || access.writes()))
          found.insert(access.container());
      return found;
    }
  };

  static Verdict can_copy(const Match& m) {
    if (m.op->effects().exits > 0) return refuse(m.op->span(), "control leaves it early");
    if (holds(*m.op, is_a<Invoke>)) return refuse(m.op->span(), "it calls a function");
    if (holds(*m.op, is_transfer)) return refuse(m.op->span(), "it holds transfers of its own");
    for (const Container& array : m.copied()) {
      if (m.op->effects().exposed.contains(array))
        return refuse(m.op->span(), "'{}' is viewed or handed on within it", array);
      if (Verdict verdict = reached_by_name(m.op, array); verdict.refused()) return verdict;
    }
    // After a raise the copies never come back.
    return reorders_raises(footprint(*m.op), footprint(*m.op), m.op);
  }

  static void surround(const Match& m, const Op& changed, bool all, Rewriter& rw) {
    const Facts& facts = m.op.facts();
    const Span& span = m.op->span();
    std::vector<Op> ops;
    std::vector<Op> after;
    std::vector<Container> copies;
    Remap redirect;
    for (const Container& array : m.copied()) {
      Window part = whole(array);
      // A range may be empty where its subscripts are out of bounds, so the box is clamped.
      const Box box =
          all || array.rank() == 0 ? Box() : bounding_box(footprint(*m.op, array), facts);
      for (std::size_t axis = 0; axis < box.size(); ++axis)
        part.dims[axis] = {part.dims[axis].index, box[axis].begin,
                           facts.simplify(max(box[axis].begin, box[axis].end))};
      const auto shifted = [dims = part.dims](Index index) {
        for (std::size_t axis = 0; axis < index.size(); ++axis)
          index[axis] = index[axis] - dims[axis].begin;
        return index;
      };
      const Layout layout =
          Layout::dense(part.shape(), array.layout().order.value_or(std::vector<int>()));
      const Container& copy = copies.emplace_back(
          Container(Container::Role::temporary, "gpu_" + array.name(), array.dtype(), layout)
              .placed(device));
      const Window there{part.dims, {copy, shifted(part.memlet.index)}};
      if (!overwrites(*m.op, array, facts)) ops.push_back(transfer(part, there, span));
      if (m.op->effects().writes.contains(array)) after.push_back(transfer(there, part, span));
      redirect.set(array, copy, shifted);
    }
    ops.push_back(redirect(changed));
    ops.insert(ops.end(), after.begin(), after.end());
    rw.replace(m.op, ops, copies);
  }
};

struct GPUTransformMap : Copying {
  static constexpr auto name = "GPUTransformMap";
  static constexpr auto help = "Makes one map or reduction a kernel, and copies its data around it";

  static auto pattern() {
    return match::unordered(&Match::op).that(is_outside_maps).that(is_outside_functions);
  }

  struct Params {
    bool fullcopy = false;
    bool sequential_innermaps = false;
  };
  static constexpr auto params =
      std::tuple{param("fullcopy", &Params::fullcopy,
                       "copies whole arrays, not just the part that it touches"),
                 param("sequential_innermaps", &Params::sequential_innermaps,
                       "gives each point one thread, even where a team would suit")};

  static Verdict check(const Match& m, const Params&) {
    if (is_kernel(*m.op) && m.copied().empty())
      return refuse(m.op->span(), "it is a kernel already");
    return fits_kernel(*m.op).and_then([&] { return can_copy(m); });
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Op joined = collapsed(scheduled(*m.op, ""));
    const Op kernel = p.sequential_innermaps ? as_threads(joined) : as_kernel(joined);
    surround(m, is_kernel(*m.op) ? *m.op : kernel, p.fullcopy, rw);
  }
};

struct CopyToDevice : Copying {
  static constexpr auto name = "CopyToDevice";
  static constexpr auto help = "Keeps the data of a loop or a branch on the device while it runs";

  static auto pattern() {
    return match::op<Nest, While, Branch>(&Match::op)
        .that(is_outside_maps)
        .that(is_outside_functions);
  }

  static Verdict check(const Match& m) {
    if (m.copied().empty()) return refuse(m.op->span(), "it touches no array on the host");
    return can_copy(m);
  }

  static void apply(const Match& m, Rewriter& rw) { surround(m, *m.op, true, rw); }
};

TRIODE_PLUGIN(GPUTransformMap)
TRIODE_ALIAS(GPUTransformLocalStorage, GPUTransformMap)
TRIODE_PLUGIN(CopyToDevice)

}  // namespace
}  // namespace triode::offload
