// Turns `continue` into a guard on the rest of the body, which can then become a map.
//
//   loop { if c { A; continue } B }   =>   loop { if c { A } else { B } }

#include <triode/plugin.hpp>

namespace {
using namespace triode;

bool is_continue(const Op& op) {
  return op.as<Exit>() && op.as<Exit>()->kind == Exit::Kind::continue_ && op.as<Exit>()->depth == 1;
}

bool ends_in_continue(const Region& region) {
  return !region.empty() && is_continue(region.ops().back());
}

/// For a region after which the iteration ends anyway. Counts what it removes.
Region without_continue(const Region& region, int& removed) {
  std::vector<Op> ops = region.ops();
  std::vector<Container> locals = region.locals();
  if (ends_in_continue(region)) {
    ops.pop_back();
    ++removed;
  }
  const auto guard = std::ranges::find_if(ops, [](const Op& op) {
    return op.as<Branch>() && ends_in_continue(op.as<Branch>()->then) &&
           op.as<Branch>()->otherwise.empty();
  });
  if (guard != ops.end()) {
    // The rest takes along the locals that it alone uses.
    const int position = static_cast<int>(guard - ops.begin());
    const auto later = std::ranges::find_if(
        locals, [&](const Container& c) { return region.users(c).front() > position; });
    const Region rest({guard + 1, ops.end()}, {later, locals.end()});
    locals.erase(later, locals.end());
    ops.erase(guard + 1, ops.end());
    ops.back() = ops.back().with_regions({ops.back().as<Branch>()->then, rest});
  }
  if (const auto* last = ops.empty() ? nullptr : ops.back().as<Branch>())
    ops.back() = ops.back().with_regions(
        {without_continue(last->then, removed), without_continue(last->otherwise, removed)});
  return Region(std::move(ops), std::move(locals));
}

struct ContinueToCondition {
  static constexpr auto name = "ContinueToCondition";
  static constexpr auto help = "Rewrites continue as a guard on the rest of the body";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor loop;
  };
  static auto pattern() {
    return match::op<Nest, While>(&Match::loop).where([](const Op& op) {
      return op.regions().front().effects().exits > 0;
    });
  }

  static Verdict check(const Match& m) {
    int removed = 0;
    without_continue(m.loop->regions().front(), removed);
    return removed > 0 ? legal : refuse(m.loop->span(), "no continue ends a branch of its body");
  }

  static void apply(const Match& m, Rewriter& rw) {
    int removed = 0;
    rw.replace(m.loop,
               {m.loop->with_regions({without_continue(m.loop->regions().front(), removed)})});
  }
};

TRIODE_PLUGIN(ContinueToCondition)

}  // namespace
