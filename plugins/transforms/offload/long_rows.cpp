// Gives each of a few long rows the whole device in turn, instead of one block of it.
//
//   map (i in 0:3) { reduce (j in 0:N) { S } }
//   =>   if N is large { loop (i in 0:3) { reduce (j in 0:N) { S } } } else { the original }

#include <triode/analysis/cost.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

#include "kernels.hpp"

namespace triode::offload {
namespace {

struct FewLongRows {
  static constexpr auto name = "FewLongRows";
  static constexpr auto help = "Runs a few long rows one after another, each on the whole device";
  static constexpr Phase phase = Phase::offload;

  /// A block gets through so many points of a row in about the time that one launch takes.
  static constexpr int points_of_a_launch = 1 << 15;

  struct Match {
    Cursor map, row;

    Sym rows() const {
      Sym count = 1;
      for (const Dim& dim : map.dims()) count = count * dim.extent();
      return count;
    }
    Sym pays() const {
      Sym points = 1;
      for (const Dim& dim : row.dims()) points = points * dim.extent();
      return points >= points_of_a_launch * rows();
    }
  };
  static auto pattern() {
    return match::map(&Match::map)
        .that(is_outside_maps)
        .that(is_outside_functions)
        .containing(match::reduce(&Match::row));
  }

  static Verdict check(const Match& m) {
    return m.map->effects().symbols.includes(m.pays().symbols())
               ? legal
               : refuse(m.row->span(), "the rows differ in length");
  }

  /// The rows may turn out to be few. A second version is worth compiling for that if it is short.
  static bool may_be_few(const Match& m) {
    constexpr int most_rows = 32;
    if (const auto count = m.rows().constant()) return *count <= most_rows;
    const auto is_plain = [&](const Op& op) { return op.is(*m.row) || op.as<Tasklet>(); };
    return m.map.dims().size() == 1 && is_straight(m.row.body()) &&
           std::ranges::all_of(m.map.body().ops(), is_plain);
  }

  static bool advise(const Match& m) {
    return may_be_few(m) && is_open(*m.map) && !m.map->effects().raises && !suits_threads(*m.map) &&
           !is_placed(m.map.program()) && !m.map.facts().proves(!m.pays());
  }

  static void apply(const Match& m, Rewriter& rw) {
    rw.replace(m.map,
               Branch{Expr::condition(m.pays()),
                      Region({Remap().refresh_definitions()(as_loops(*m.map))}), Region({*m.map})});
  }
};

TRIODE_PLUGIN(FewLongRows)

}  // namespace
}  // namespace triode::offload
