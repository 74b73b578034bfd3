// Lets a new temporary take over one of the same form that is no longer needed, whose memory is
// already mapped and likely in cache.
//
//   temp a; ... a ...; temp b; ... b ...   =>   temp a; ... a ...; ... a ...
//
// A temporary starts uninitialised, so whatever the old one holds will do.

#include <triode/plugin.hpp>

namespace {
using namespace triode;

/// In operations. What was last used before that has left the cache.
constexpr int look_back = 64;

bool alike(const Container& a, const Container& b, const Facts& facts) {
  const auto same = [&](const Sym& x, const Sym& y) { return facts.proves_equal(x, y); };
  return a.dtype() == b.dtype() && a.place() == b.place() && a.layout().order == b.layout().order &&
         std::ranges::equal(a.shape(), b.shape(), same);
}

struct TransientReuse {
  static constexpr auto name = "TransientReuse";
  static constexpr auto help = "Lets a temporary use the memory of one that is no longer needed";

  struct Match {
    Cursor first_user;
    Containers heirs;

    /// A temporary that starts here, and the one that it can take over.
    std::optional<std::pair<Container, Container>> succession() const {
      const Region& region = first_user.region();
      const int here = first_user.position();
      for (const Container& heir : heirs)
        for (int k = here - 1; k >= std::max(here - look_back, 0); --k)
          for (const Container& old : region.ops()[k].effects().reads)
            if (region.owns(old) && region.users(old).back() == k && is_private(old, first_user) &&
                alike(old, heir, first_user.facts()))
              return std::pair(heir, old);
      return std::nullopt;
    }
  };
  static auto pattern() {
    const auto is_array = [](const Container& c) { return c.rank() > 0; };
    return match::op<Nest, While, Branch, Call>(&Match::first_user)
        .writes(match::temporary(&Match::heirs).where("temporary array", is_array).starting_here());
  }

  static Verdict check(const Match& m) {
    if (m.succession()) return legal;
    return refuse(m.first_user->span(), "no temporary starts here after a like one has ended");
  }

  static void apply(const Match& m, Rewriter& rw) {
    const auto [heir, old] = *m.succession();
    rw.replace_region(m.first_user, Remap().set(heir, old)(m.first_user.region()));
  }
};

TRIODE_PLUGIN(TransientReuse)

}  // namespace
