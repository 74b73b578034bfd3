// A lowering. A program whose name ends in "_in_order" keeps its maps on one thread, whichever
// strategy has optimised it.

#include <triode/pattern/pattern.hpp>
#include <triode/plugin/strategy.hpp>

namespace {
using namespace triode;

struct OneThread final : Lowering {
  static constexpr auto name = "in_order";
  static constexpr auto help = "Keeps the maps of some programs on one thread";

  Recipe steps(const Program& program) const override {
    Recipe needed;
    if (!program.name.ends_with("_in_order")) return needed;
    walk(Cursor::roots(program), [&](const Cursor& at) {
      if (is_unordered(*at) && at.get<Nest>().schedule.empty())
        needed.push_back({"SetSchedule", {}, at.place()});
    });
    return needed;
  }
};

TRIODE_PLUGIN(OneThread)

}  // namespace
