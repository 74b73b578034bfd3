// Renumbers a nest's index so that it is a subscript as it stands. Slices count from zero, which
// hides that an operand does not move with an outer index.
//
//   map (j in 0:N - i) { B[i, i + j] = x[i + j] }   =>   map (j in i:N) { B[i, j] = x[j] }

#include <triode/analysis/cost.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct IndexShifting {
  static constexpr auto name = "IndexShifting";
  static constexpr auto help =
      "Moves the offset that an index has in every subscript into its range";
  static constexpr Phase phase = Phase::recognise;

  struct Match {
    Cursor nest;

    const Dim& dim() const { return nest.dims().back(); }

    /// Zero unless all subscripts agree on one that is known outside.
    Sym offset() const {
      std::optional<Sym> common;
      each_element(nest.body(), [&](const Memlet& element) {
        for (const Sym& subscript : element.index)
          if (const Sym rest = subscript - dim().index; subscript.uses(dim().index))
            common = common.value_or(rest) == rest ? rest : 0;
      });
      return common && nest->effects().symbols.includes(common->symbols()) ? *common : 0;
    }
  };
  static auto pattern() { return match::op<Nest>(&Match::nest); }

  static Verdict check(const Match& m) {
    return m.offset() == 0 ? refuse(m.nest->span(), "the subscripts have no offset in common")
                           : legal;
  }

  /// It pays where the end of the range then stays still.
  static bool advise(const Match& m) {
    const Dim& dim = m.dim();
    return m.nest.parent() && dim.begin.constant() && dim.end.symbols().size() > 1 &&
           (dim.end + m.offset()).symbols().size() < dim.end.symbols().size();
  }

  static void apply(const Match& m, Rewriter& rw) {
    Nest nest = m.nest.get<Nest>();
    const Sym offset = m.offset();
    Dim& dim = nest.dims.back();
    dim = {dim.index, dim.begin + offset, dim.end + offset};
    nest.body = Remap().set(dim.index, dim.index - offset)(nest.body);
    rw.replace(m.nest, nest);
  }
};

TRIODE_PLUGIN(IndexShifting)

}  // namespace
