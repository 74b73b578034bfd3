// Applies the map that follows a matrix product to each band of rows while that is in the cache.
// The whole product is then never stored.
//
//   call matmul(A, B) -> (t); map (i, j) { C[i, j] = f(t[i, j]) }
//   =>   map (band) { call matmul(A[band], B) -> (s); map (i in band, j) { C[i, j] = f(s[i, j]) } }
//
// Each band reads all of B, so this pays only while B fits in a core's cache. The sizes decide that
// at run time, and otherwise the original runs.

#include <triode/analysis/cost.hpp>
#include <triode/analysis/machine.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct EpilogueFusion {
  static constexpr auto name = "EpilogueFusion";
  static constexpr auto help = "Fuses the map that follows a matrix product into bands of its rows";
  static constexpr Phase phase = Phase::schedule;

  struct Match {
    Cursor product, map;
    Containers between;

    const Call& call() const { return product.get<Call>(); }
  };
  static auto pattern() {
    return match::op<Call>(&Match::product)
        .where([](const Op& op) { return op.as<Call>()->kind == "matmul"; })
        .writes(match::temporary(&Match::between).read_only_by(match::map(&Match::map)));
  }

  static Verdict check(const Match& m) {
    const Span& where = m.map->span();
    const Container& product = *m.between;
    const Window& result = m.call().outputs[0];
    const Dim& rows = m.map.dims().front();
    if (m.map.position() != m.product.position() + 1)
      return refuse(where, "something stands between the product and this map");
    if (product.rank() != 2 || result.shape() != product.shape() ||
        result.at({rows.index, 0}).index != Index{rows.index, 0} || rows.begin != 0 ||
        rows.end != product.shape()[0])
      return refuse(where, "its first dimension does not run over the rows of '{}'", product);
    const auto strays = [&](const Memlet& element) {
      return element.container == product && element.index[0] != Sym(rows.index);
    };
    if (any_element(m.map.body(), strays) || calls_touch(*m.map, product) ||
        m.map.region().exposes(product) || m.map->effects().writes.contains(product))
      return refuse(where, "it does more with '{}' than read its own row", product);
    if (m.map.aliases().may_share(m.map->effects().writes, m.product->effects().reads))
      return refuse(where, "it may change a factor of the product");
    // BLAS rounds according to the shape of a call.
    return is_inexact(product.dtype()) ? regroups_terms(m.product, Nest::Order::open) : legal;
  }

  /// The products in a loop are usually small, and each would be compiled twice.
  static bool advise(const Match& m) {
    return !m.product.parent() && !m.call().attributes.contains("implementation") &&
           !m.product.facts().proves(!pays(m));
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Span& span = m.product->span();
    const Container& product = *m.between;
    const Symbol height("band_rows");
    Nest epilogue = m.map.get<Nest>();
    const auto [bands, rows] = strip_mine(epilogue.dims.front(), height);
    const Container band =
        Container::temporary(product.name(), product.dtype(), {height, product.shape()[1]});
    epilogue.dims.front() = rows;

    Call part = m.call();
    const auto rows_of = [&, rows = rows](const Window& matrix) {
      const Dim row{Symbol("i"), rows.begin, rows.end}, column{Symbol("j"), 0, matrix.shape()[1]};
      return Window{{row, column}, matrix.at({row.index, column.index})};
    };
    part.inputs[0] = rows_of(part.inputs[0]);
    part.outputs[0] = rows_of(part.outputs[0]);
    Remap into_band;
    into_band.set(product, band, [first = rows.begin](const Index& at) {
      return Index{at[0] - first, at[1]};
    });
    const Region body({into_band(m.product->with(part)), into_band(m.map->with(epilogue))}, {band});
    const Sym fitting =
        floor_div(machine().own_cache / 4 / size_of(product.dtype()), max(product.shape()[1], 1));
    const Region fused({Op(Let{height, Expr(max(16 * floor_div(fitting, 16), least_rows))}, span),
                        m.map->with(Nest{Nest::Kind::map, {bands}, body})});
    rw.replace(m.map, Branch{Expr::condition(pays(m)), Remap().refresh_definitions()(fused),
                             Region({*m.product, *m.map})});
    rw.erase(m.product);
  }

 private:
  static constexpr int least_rows = 64;

  /// The second factor stays in a core's cache, and the product would not stay in the shared one.
  static Sym pays(const Match& m) {
    const int bytes = size_of(m.between->dtype());
    return bytes * product(m.call().inputs[1].shape()) <= machine().own_cache &&
           bytes * product(m.between->shape()) >= machine().shared_cache / 4 &&
           m.between->shape()[0] >= 16 * least_rows;
  }
};

TRIODE_PLUGIN(EpilogueFusion)

}  // namespace
