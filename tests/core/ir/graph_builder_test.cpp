#include <catch2/catch.hpp>

#include <triode/ir/graph_builder.hpp>

namespace {
using namespace triode;

TEST_CASE("GraphBuilder writes what the text form would") {
  GraphBuilder g;
  const Sym n = g.index("N");
  const auto a = g.argument("A", DType::f32, {n, 3});
  const auto top = g.temporary("top", DType::f32);
  g.require(n >= 2);
  g.assign(top(), 0);
  g.loop("i", {1, n}, [&](const Sym& i) {
    const auto row = g.temporary("row", DType::f32, {3});
    g.map("j", 3, [&](const Sym& j) { g.assign(row(j), 1 - a(i - 1, j) / 2); });
    g.branch(
        Expr::condition(i > 4), [&] { g.assign(a(i, 0), row(2)); },
        [&] { g.reduce("k", 3, [&](const Sym& k) { g.accumulate(top(), row(k), Prim::max); }); });
  });
  g.return_({a, top});

  const Program expected = parse(R"(
    program p(N: index, A: f32[N, 3]) strict requires N >= 2 {
      temp top: f32
      top = f32(0.0)
      loop (i in 1:N) {
        temp row: f32[3]
        map (j in 0:3) { row[j] = f32(1.0) - A[i - 1, j] / f32(2.0) }
        if i > 4 { A[i, 0] = row[2] } else { reduce open (k in 0:3) { top max= row[k] } }
      }
      return (A, numpy(top))
    })");
  CHECK(print(g.program("p"), Annotations::omit) == print(expected, Annotations::omit));
}

TEST_CASE("GraphBuilder names a mistake, and goes on from where it stood") {
  GraphBuilder g;
  const auto x = g.argument("x", DType::i32, {4});
  g.assign(x(0), 7);
  CHECK_THROWS_WITH(g.map("i", 4, [&](const Sym& i) { g.assign(x(i), x(i) * 0.5); }),
                    Catch::Contains("0.5 is not a value of type i32"));
  CHECK_THROWS_WITH(g.assign(x(0) + 1, x(1)), Catch::Contains("only an element"));
  CHECK(g.program("p").body.ops().size() == 1);
  g.assign(x(0, 1), 7);
  CHECK_THROWS_WITH(g.program("p"), Catch::Contains("'x' has 1 axes, not 2"));
}

}  // namespace
