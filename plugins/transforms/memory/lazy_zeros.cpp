// Leaves the zeroing of a temporary to the runtime, which does not touch pages that are not in
// memory. An array of which little is used then takes little.
//
//   map (i, j) { t[i, j] = 0 }   =>   call zeros() -> (t)

#include <triode/routines.h>
#include <triode/analysis/cost.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>
#include <triode/plugin/routine.hpp>

namespace {
using namespace triode;

struct Zeros final : LibraryNode {
  static constexpr auto name = "zeros";
  static constexpr auto help = "Sets every element to zero";

  Verdict check(const Call& call) const override {
    return call.inputs.empty() && call.outputs.size() == 1
               ? legal
               : refuse({}, "it has one output and no input");
  }
};

struct PureZeros final : Expansion {
  static constexpr auto name = "zeros.pure";
  static constexpr auto help = "A map";

  std::optional<int> rank(const Call&, const Capabilities&) const override { return 0; }

  Region expand(const Call& call, const Span& span) const override {
    const auto& [dims, element] = call.outputs[0];
    return Region({over(dims, {element, Expr::number(0, element.container.dtype())}, span)});
  }
};

struct ZeroPages final : RoutineExpansion {
  static constexpr auto name = "zeros.pages";
  static constexpr auto help = "Clears those pages of a whole temporary that are in memory";

  /// Only Triode's own memory is sure to read as zeros once the system has taken it back.
  std::optional<int> rank(const Call& call, const Capabilities& backend) const override {
    const Window& output = call.outputs[0];
    const Container& array = output.memlet.container;
    const bool is_whole = output.shape() == array.shape() && output.strides() == array.strides();
    return is_whole && array.role() == Container::Role::temporary && array.layout().order &&
                   backend.device.empty() && !backend.reference
               ? RoutineExpansion::rank(call, backend)
               : std::nullopt;
  }

  Region expand(const Call& call, const Span& span) const override {
    return routine_call(call, "zeros", "", span);
  }
};

struct LazyZeros {
  static constexpr auto name = "LazyZeros";
  static constexpr auto help = "Zeroes a temporary without touching the pages that it never uses";
  static constexpr Phase phase{"allocate", Phase::finish, Phase::offload};

  struct Match {
    Cursor map, fill;

    const Memlet& target() const { return fill.get<Tasklet>().target; }
  };
  static auto pattern() {
    return match::map(&Match::map).only(match::assignment(&Match::fill).where([](const Op& op) {
      const auto& [target, value, reduction] = *op.as<Tasklet>();
      return target.container.role() == Container::Role::temporary && value.dtype() != DType::f16 &&
             value == Expr::number(0, value.dtype());
    }));
  }

  static Verdict check(const Match& m) {
    const Container& array = m.target().container;
    const Access everything{
        .element = {array}, .mode = Access::Mode::read, .span = {}, .anywhere = true};
    if (m.map.body().owns(array) ||
        !covers(footprint(*m.map, array).front(), everything, m.map.facts()))
      return refuse(m.map->span(), "it may not fill all of '{}'", array);
    return legal;
  }

  static bool advise(const Match& m) {
    constexpr int few = 1 << 12;
    return m.map.get<Nest>().schedule.empty() && !is_shared_out(m.map) &&
           !m.map.facts().proves(product(m.target().container.shape()) < few);
  }

  static void apply(const Match& m, Rewriter& rw) {
    rw.replace(m.map, Call{Zeros::name, {}, {whole(m.target().container)}});
  }
};

TRIODE_PLUGIN_ROUTINE("zeros", triode_zeros, "Zeroes a dense array in the runtime's memory")
TRIODE_PLUGIN(Zeros)
TRIODE_PLUGIN(PureZeros)
TRIODE_PLUGIN(ZeroPages)
TRIODE_PLUGIN(LazyZeros)

}  // namespace
