// Moves a temporary into the one operation that uses it, and drops the axes along which a single
// execution of the body stays in one place.
//
//   temp t: f64[N, M]; map (i in 0:N) { ... t[i, j] ... }
//   =>   map (i in 0:N) { temp t: f64[M]; ... t[j] ... }
//
// Fusion pays through this: what was an array in memory becomes a row in cache or a register.
// A loop's scratch array becomes private to each iteration, which lets the loop become a map.

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct Plan {
  Container old;
  std::size_t arm;
  std::vector<int> kept;  ///< Axes.
};

std::vector<int> moving_axes(const Cursor& user, const Container& container) {
  const Footprint accesses = footprint(*user, container);
  const auto* nest = user->as<Nest>();
  const auto outer = [&](const Symbol& symbol) {
    return user->effects().symbols.contains(symbol) ||
           (nest && std::ranges::count(nest->dims, symbol, &Dim::index) > 0);
  };
  std::vector<int> axes;
  for (int axis = 0; axis < container.rank(); ++axis) {
    const Sym& first = accesses.front().element.index[axis];
    const auto same = [&](const Access& access) { return access.element.index[axis] == first; };
    if (!std::ranges::all_of(first.symbols(), outer) || !std::ranges::all_of(accesses, same))
      axes.push_back(axis);
  }
  return axes;
}

std::vector<Plan> plans(const Cursor& user, const Containers& temporaries) {
  std::vector<Plan> found;
  const std::vector<Region> bodies = user->regions();
  const auto inside = [&] {
    return user->as<Nest>() ? user.facts().with(user->as<Nest>()->dims) : user.facts();
  };
  for (const Container& c : temporaries) {
    if (user->loads(c)) continue;
    const std::size_t arm = bodies.front().effects().touches(c) ? 0 : 1;
    if (arm == 0 && bodies.size() > 1 && bodies.back().effects().touches(c)) continue;
    // A map's iterations cannot pass values to each other, but a loop's can.
    const bool repeats = !user->as<Branch>() && !user->as(Nest::Kind::map);
    if (repeats && live_on_entry(bodies.front(), c, inside())) continue;
    Plan plan{c, arm, moving_axes(user, c)};
    // A whole array for each point of a map would cost more than it saves.
    if (is_unordered(*user) && c.rank() > 0 && std::ssize(plan.kept) == c.rank()) continue;
    found.push_back(std::move(plan));
  }
  return found;
}

struct ArrayContraction {
  static constexpr auto name = "ArrayContraction";
  static constexpr auto help = "Moves temporaries into their only user, and shrinks them to fit";
  static constexpr Phase phase = Phase::simplify;

  struct Match {
    Cursor user;
    Containers temporaries;
  };
  static auto pattern() {
    return match::op<Nest, While, Branch>(&Match::user)
        .writes(match::temporary(&Match::temporaries).starting_here().ending_here());
  }

  static Verdict check(const Match& m) {
    return plans(m.user, m.temporaries).empty()
               ? refuse(m.user->span(), "no temporary lives within one execution of its body")
               : legal;
  }

  static void apply(const Match& m, Rewriter& rw) {
    std::vector<Region> bodies = m.user->regions();
    for (const Plan& plan : plans(m.user, m.temporaries)) {
      const auto keep = [&](const std::vector<Sym>& all) {
        std::vector<Sym> some;
        for (const int axis : plan.kept) some.push_back(all[axis]);
        return some;
      };
      std::vector<int> order;
      for (const int axis : *plan.old.layout().order)
        if (const auto found = std::ranges::find(plan.kept, axis); found != plan.kept.end())
          order.push_back(static_cast<int>(found - plan.kept.begin()));
      const Container smaller(Container::Role::temporary, plan.old.name(), plan.old.dtype(),
                              Layout::dense(keep(plan.old.shape()), order));
      const Region body = Remap().set(plan.old, smaller, keep)(bodies[plan.arm]);
      std::vector<Container> locals = body.locals();
      locals.push_back(smaller);
      bodies[plan.arm] = Region(body.ops(), std::move(locals));
    }
    rw.replace(m.user, {m.user->with_regions(std::move(bodies))});
  }
};

TRIODE_PLUGIN(ArrayContraction)
TRIODE_ALIAS(InlineTransients, ArrayContraction)

}  // namespace
