// Computes a temporary in the place that it is then copied to.
//
//   call matmul(A, B) -> (t); map (i, j) { C[i + 1, j] = t[i, j] }
//   =>   call matmul(A, B) -> (C[1:])
//
// The destination then changes sooner, so nothing may look at it in the meantime.

#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct RedundantArray {
  static constexpr auto name = "RedundantArray";
  static constexpr auto help = "Computes a temporary straight into the destination of its copy";
  static constexpr Phase phase = Phase::recognise;

  struct Match {
    Cursor map, copy;
    Containers temporary;
    std::vector<Cursor> users;

    const Memlet& target() const { return copy.get<Tasklet>().target; }
    const Memlet& source() const { return *copy.get<Tasklet>().value.load(); }
  };
  static auto pattern() {
    return match::map(&Match::map)
        .that(has_no_locals)
        .only(match::copy(&Match::copy))
        .reads(match::temporary(&Match::temporary)
                   .ending_here()
                   .not_updated_here()
                   .used_by(&Match::users));
  }

  static Verdict check(const Match& m) {
    const Container& temporary = *m.temporary;
    const Region& region = m.map.region();
    const Span& where = m.map->span();
    if (m.target().container.role() == Container::Role::carried)
      return refuse(where, "'{}' may not exist sooner", m.target().container);
    Access copied = footprint(*m.map, temporary).front();
    copied.mode = Access::Mode::write;
    const Access everything{
        .element = {temporary}, .mode = Access::Mode::read, .span = {}, .anywhere = true};
    if (!covers(copied, everything, m.map.facts()))
      return refuse(where, "this may not copy all of '{}'", temporary);

    Footprint destination = footprint(*m.map);
    std::erase_if(destination, [](const Access& access) { return !access.writes(); });
    for (int k = region.users(temporary).front(); k < m.map.position(); ++k) {
      const Op& op = region.ops()[k];
      const auto* let = op.as<Let>();
      if (op.effects().exits > 0 || op.effects().carries || is_a<Check, Invoke>(op) ||
          (op.effects().raises && op.as<Branch>()) ||
          (let && m.map->effects().symbols.contains(let->symbol)))
        return refuse(op.span(), "the copy may depend on this").note(where, "the copy is here");
      if (Verdict apart = independent(footprint(op), destination, m.map); apart.refused())
        return apart;
    }
    return legal;
  }

  /// The destination must be as good a place: in the same order, and as contiguous.
  static bool advise(const Match& m) {
    const auto step = [&](const Memlet& element) {
      return element.container.address(element.index).slope(m.map.dims().back().index);
    };
    return step(m.target()) == step(m.source());
  }

  static void apply(const Match& m, Rewriter& rw) {
    Remap redirect;
    redirect.set(*m.temporary, m.target().container, [&](const Index& index) {
      const std::vector<Sym> point = *invert(m.map.dims(), m.source().index, index);
      Remap at;
      for (std::size_t k = 0; k < point.size(); ++k) at.set(m.map.dims()[k].index, point[k]);
      return at(m.target()).index;
    });
    rw.replace_each(m.users, redirect);
    rw.erase(m.map);
  }
};

TRIODE_PLUGIN(RedundantArray)
TRIODE_ALIAS(RedundantArrayCopyingIn, RedundantArray)

}  // namespace
