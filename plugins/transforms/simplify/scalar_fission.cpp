// Gives a scalar a new name from an assignment until the next, so that unrelated uses of one
// variable no longer hold each other in place.
//
//   t = a; x = t; t = b; y = t   =>   u = a; x = u; t = b; y = t

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct ScalarFission {
  static constexpr auto name = "ScalarFission";
  static constexpr auto help = "Gives one use of a scalar a variable of its own";

  struct Match {
    Cursor assignment;

    const Container& scalar() const { return assignment.get<Tasklet>().target.container; }
    bool overwrites(const Op& op) const {
      const auto* tasklet = op.as<Tasklet>();
      return tasklet && !tasklet->reduction && tasklet->target.container == scalar();
    }

    /// The later users in its region, up to and with the next assignment.
    std::vector<Cursor> users() const {
      std::vector<Cursor> found;
      const std::span<const int> all = assignment.region().users(scalar());
      for (auto k = std::ranges::upper_bound(all, assignment.position()); k != all.end(); ++k) {
        found.push_back(assignment.sibling(*k));
        if (overwrites(*found.back())) break;
      }
      return found;
    }
  };
  static auto pattern() { return match::scalar_assignment(&Match::assignment); }

  static Verdict check(const Match& m) {
    const Cursor& at = m.assignment;
    const Region& region = at.region();
    if (!is_private(m.scalar(), at))
      return refuse(at->span(), "'{}' is also used as an array", m.scalar());
    const std::vector<Cursor> users = m.users();
    const Cursor& last = users.empty() ? at : users.back();
    const bool ends = !users.empty() && m.overwrites(*last);
    if (region.owns(m.scalar())) {
      const bool shared = ends || region.users(m.scalar()).front() < at.position();
      return shared ? legal : refuse(at->span(), "'{}' has no other use", m.scalar());
    }
    for (int k = at.position(); k <= last.position(); ++k)
      if (region.ops()[k].effects().exits > 0)
        return refuse(region.ops()[k].span(), "control may leave with '{}' here", m.scalar());
    if (!ends && live_after(last, m.scalar()))
      return refuse(at->span(), "this value of '{}' may be read later", m.scalar());
    return legal;
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Container fresh = Container::temporary(m.scalar().name(), m.scalar().dtype());
    const Op first = m.assignment->with(Tasklet{{fresh}, m.assignment.get<Tasklet>().value});
    rw.replace(m.assignment, {first}, {fresh});
    Remap rename;
    rename.set(m.scalar(), fresh);
    const auto read_fresh = [&](const Expr& value) { return rename(value); };
    for (const Cursor& user : m.users())
      rw.replace(user, {m.overwrites(*user) ? user->with_expressions(read_fresh) : rename(*user)});
  }
};

TRIODE_PLUGIN(ScalarFission)

}  // namespace
