// Says whether threads may share a nest. Its iterations are independent, so either is right.

#include "tiling.hpp"

namespace {
using namespace triode;
using namespace triode::transforms;

struct SetSchedule {
  static constexpr auto name = "SetSchedule";
  static constexpr auto help = "Keeps a map or a reduction on one thread, or leaves that open";

  struct Match {
    Cursor nest;
  };
  static auto pattern() { return match::unordered(&Match::nest); }

  struct Params {
    std::string schedule = "Sequential";
  };
  static constexpr auto params =
      std::tuple{param("schedule", &Params::schedule, "Default or Sequential")};

  static Verdict check(const Match& m, const Params& p) {
    const std::string& now = m.nest.get<Nest>().schedule;
    if (now.starts_with("gpu")) return refuse(m.nest->span(), "it belongs to a GPU's kernel");
    if (now == schedule_named(p.schedule)) return refuse(m.nest->span(), "it has that schedule");
    return is_schedule(p.schedule, m.nest->span());
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    Nest nest = m.nest.get<Nest>();
    nest.schedule = *schedule_named(p.schedule);
    rw.replace(m.nest, nest);
  }
};

TRIODE_PLUGIN(SetSchedule)

}  // namespace
