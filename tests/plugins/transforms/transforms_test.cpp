// Each transformation, as text before and after, and each of its refusals.

#include <catch2/catch.hpp>

#include "harness.hpp"

namespace {
using namespace triode;
using namespace triode::test;

std::string program(const std::string& body) {
  return "program f(N: index, M: index, A: f64[N, M], B: f64[N, M], x: f64[N + 2], y: f64[N + 2], "
         "z: f64[M]) {\n" +
         body + "\n}";
}

void rewrites(const std::string& step, const std::string& before, const std::string& after) {
  check_rewrite(step, program(before), program(after));
}

void refuses(const std::string& step, const std::string& body, const std::string& reason) {
  check_refusal(step, program(body), reason);
}

TEST_CASE("DeadDataflowElimination") {
  const std::string use = "map (i in 0:N) { x[i] = t[i] }";
  const std::string fill = "temp t: f64[N]  map (i in 0:N) { t[i] = 0.0 }";
  rewrites("DeadDataflowElimination", fill + "map (i in 0:N) { t[i] = y[i] }" + use,
           "temp t: f64[N]  map (i in 0:N) { t[i] = y[i] }" + use);
  refuses("DeadDataflowElimination", fill + "map (i in 1:N) { t[i] = y[i] }" + use,
          "'t' may be read later");
  refuses("DeadDataflowElimination", "temp t: f64  t = x[0]  if t < 0.0 { x[1] = 1.0 }",
          "'t' may be read later");
  refuses("DeadDataflowElimination at for_i/t",
          "temp t: f64  t = 0.0  loop (i in 0:N) { x[i] = t  t = y[i] }", "'t' may be read later");
}

TEST_CASE("TaskletFusion") {
  rewrites("TaskletFusion", "temp t: f64  t = x[0]  x[1] = 1.0  y[0] = 2.0 * t",
           "x[1] = 1.0  y[0] = 2.0 * x[0]");
  refuses("TaskletFusion", "temp t: f64  t = x[0]  x[0] = 1.0  y[0] = t", "may meet");
  refuses("TaskletFusion", "temp t: f64  t = x[0]  loop (i in 0:N) { x[i] = t + 1.0 }", "may meet");
}

TEST_CASE("ScalarCoalescing") {
  const std::string head = "temp s: f64  s = x[0]  temp t: f64  t = s ";
  rewrites("ScalarCoalescing", head + "loop (i in 0:N) { t = t + y[i] }  s = t  x[0] = s",
           "temp s: f64  s = x[0]  s = s  loop (i in 0:N) { s = s + y[i] }  x[0] = s");
  refuses("ScalarCoalescing at s#2", head + "loop (i in 0:N) { t = t + s }  s = t  x[0] = s",
          "the old value of 's'");
}

TEST_CASE("SymbolPropagation") {
  rewrites("SymbolPropagation", "let k = N + 1  x[k] = 1.0", "x[N + 1] = 1.0");
  refuses("SymbolPropagation", "let k = i64(x[0])  x[1] = f64(k)", "depends on data");
}

TEST_CASE("LiftTrivialIf and CheckElimination") {
  rewrites("LiftTrivialIf", "map (i in 0:N) { if i < 0 { x[i] = 1.0 } else { x[i] = 2.0 } }",
           "map (i in 0:N) { x[i] = 2.0 }");
  refuses("LiftTrivialIf", "map (i in 0:N) { if i < M { x[i] = 1.0 } }", "either way");
  rewrites("CheckElimination", R"(map (i in 0:N) { check i < N else IndexError("")  x[i] = 1.0 })",
           "map (i in 0:N) { x[i] = 1.0 }");
  refuses("CheckElimination", R"(check N < M else ValueError(""))", "may fail");
}

TEST_CASE("TrivialLoopElimination") {
  rewrites("TrivialLoopElimination", "map (k in N:N + 1, j in 0:M) { z[j] = x[k] }",
           "map (j in 0:M) { z[j] = x[N] }");
  rewrites("TrivialLoopElimination",
           "loop (i in 0:N) { loop (k in 0:1) { if x[i] < 0.0 { break 2 } }  y[i] = 1.0 }",
           "loop (i in 0:N) { if x[i] < 0.0 { break }  y[i] = 1.0 }");
  refuses("TrivialLoopElimination", "loop (k in 0:1) { if x[0] < 0.0 { break }  y[0] = 1.0 }",
          "refers to this loop");
}

TEST_CASE("ContinueToCondition") {
  rewrites("ContinueToCondition",
           "loop (i in 0:N) { if x[i] < 0.0 { y[i] = 0.0  continue }  y[i] = x[i] }",
           "loop (i in 0:N) { if x[i] < 0.0 { y[i] = 0.0 } else { y[i] = x[i] } }");
  refuses("ContinueToCondition", "loop (i in 0:N) { if x[i] < 0.0 { break }  y[i] = x[i] }",
          "no continue");
}

TEST_CASE("LoopToMap") {
  rewrites("LoopToMap", "loop (i in 0:N) { loop (j in 1:M) { A[i, j] = A[i, j - 1] } }",
           "map (i in 0:N) { loop (j in 1:M) { A[i, j] = A[i, j - 1] } }");
  refuses("LoopToMap", "loop (i in 0:N) { x[i + 1] = x[i] }",
          "the read of 'x[i]' may meet the write to 'x[i + 1]'");
}

TEST_CASE("LoopToReduce") {
  rewrites(
      "LoopToReduce",
      "temp s: f64  s = 0.0  loop (i in 0:N) { if y[i] < 0.0 { s = s + x[i] - 1.0 } }  x[0] = s",
      "temp s: f64  s = 0.0  reduce (i in 0:N) { if y[i] < 0.0 { s += x[i] - 1.0 } }  x[0] = s");
  rewrites("LoopToReduce", "loop (i in 0:N) { x[N] = x[N] - x[i] }",
           "temp total: f64  total = 0.0  reduce (i in 0:N) { total += -x[i] }  if N > 0 { x[N] = "
           "x[N] + total }");
  refuses("LoopToReduce", "loop (i in 0:N) { x[0] = x[0] + y[i]  y[i] = x[0] }", "may meet");
  check_refusal(
      "LoopToReduce",
      "program f(N: index, x: f64[N], s: f64) strict { loop (i in 0:N) { s = s + x[i] } }",
      "strict");
}

TEST_CASE("MoveMapIntoLoop") {
  const std::string block = "map (j in 4 * j_tile:min(4 * j_tile + 4, M))";
  rewrites("MoveMapIntoLoop(width=4)",
           "map (j in 0:M) { temp t: f64  t = 0.0  reduce (i in 0:N) { t += A[i, j] }  z[j] = t }",
           "map (j_tile in 0:(M + 3) // 4) { temp t: f64[4] " + block +
               "{ t[j - 4 * j_tile] = 0.0 }  reduce (i in 0:N) {" + block +
               "{ t[j - 4 * j_tile] += A[i, j] } }" + block + "{ z[j] = t[j - 4 * j_tile] } }");
  refuses("MoveMapIntoLoop", "map (i in 0:N) { loop (k in 0:i) { x[i] = x[i] + y[k] } }",
          "no loop whose range is the same");
  refuses("MoveMapIntoLoop",
          "map (i in 0:N) { let n = i64(y[i])  loop (k in 0:M) { x[i] = f64(n) } }",
          "'n' is needed across a loop");
}

TEST_CASE("UnrollAndJam") {
  rewrites("UnrollAndJam(factor=2)", "reduce (i in 0:N) { map (j in 0:M) { z[j] += A[i, j] } }", R"(
    reduce (i_group in 0:N // 2) { map (j in 0:M) { z[j] += A[2 * i_group, j]  z[j] += A[2 * i_group + 1, j] } }
    reduce (i in 2 * max(0, N // 2):N) { map (j in 0:M) { z[j] += A[i, j] } })");
  refuses("UnrollAndJam", "map (i in 0:N) { reduce (k in 0:i) { x[i] += y[k] } }",
          "the range of 'k' changes");
  refuses("UnrollAndJam", "reduce (k in 0:2) { map (i in 0:N) { x[i + k] += y[i] } }", "may meet");
}

TEST_CASE("ArrayContraction") {
  rewrites("ArrayContraction",
           "temp t: f64[N, M]  map (i in 0:N) { map (j in 0:M) { t[i, j] = A[i, j] }  map (j in "
           "0:M) { B[i, j] = t[i, M - 1 - j] } }",
           "map (i in 0:N) { temp t: f64[M]  map (j in 0:M) { t[j] = A[i, j] }  map (j in 0:M) { "
           "B[i, j] = t[M - 1 - j] } }");
  refuses("ArrayContraction",
          "temp t: f64[N + 1]  loop (i in 0:N) { t[i + 1] = x[i]  if i > 0 { y[i] = t[i] } }",
          "no temporary lives within");
}

TEST_CASE("MapFusion") {
  rewrites("MapFusion", "map (i in 0:N) { x[i + 1] = 1.0 }  map (k in 1:N + 1) { y[k] = x[k] }",
           "map (i in 0:N) { x[i + 1] = 1.0  y[i + 1] = x[i + 1] }");
  rewrites("MapFusion",
           "map (i in 0:N) { x[i] = 2.0 * y[i] }  temp s: f64  s = 0.0  reduce (i in 0:N) { s += "
           "x[i] }  y[0] = s",
           "temp s: f64  s = 0.0  reduce (i in 0:N) { x[i] = 2.0 * y[i]  s += x[i] }  y[0] = s");
  rewrites(
      "MapFusion",
      "map (i in 0:N, j in 0:M) { A[i, j] = z[j] }  map (i in 0:N, j in 0:M) { B[i, j] = A[i, 0] }",
      "map (i in 0:N) { map (j in 0:M) { A[i, j] = z[j] }  map (j in 0:M) { B[i, j] = A[i, 0] } }");
  refuses("MapFusion", "map (i in 0:N) { x[i] = 1.0 }  map (i in 0:N) { y[i] = x[i + 1] }",
          "may meet");
  refuses("MapFusion", "map (i in 0:N) { x[i] = 1.0 }  map (i in 0:N + 1) { y[i] = x[i] }",
          "the ranges differ");
  refuses("MapFusion",
          "temp s: f64  s = 0.0  reduce (i in 0:N) { s += x[i] }  map (i in 0:N) { y[i] = s }",
          "may meet");
  refuses("MapFusion",
          "map (i in 0:N) { x[i] = y[i] }  y[0] = 9.0  map (i in 0:N) { y[i] = y[i] + x[i] }",
          "may meet");
}

TEST_CASE("MapFusionHorizontal") {
  rewrites("MapFusionHorizontal", "map (i in 0:N) { x[i] = 1.0 }  map (i in 0:N) { y[i] = 2.0 }",
           "map (i in 0:N) { x[i] = 1.0  y[i] = 2.0 }");
  refuses("MapFusionHorizontal",
          "map (i in 0:N) { x[i] = y[i + 1] }  map (i in 0:N) { y[i] = 2.0 }", "may meet");
}

TEST_CASE("OTFMapFusion") {
  const std::string slope = "temp t: f64[N + 1]  map (i in 0:N + 1) { t[i] = x[i + 1] - x[i] }";
  rewrites("OTFMapFusion", slope + "map (i in 0:N) { y[i] = t[i + 1] * t[i] }",
           "map (i in 0:N) { y[i] = (x[i + 2] - x[i + 1]) * (x[i + 1] - x[i]) }");
  rewrites("OTFMapFusion",
           "temp t: f64[N]  map (i in 0:N) { t[i] = x[i] + 1.0 }  map (i in 0:N) { x[i] = t[i] }",
           "map (i in 0:N) { x[i] = x[i] + 1.0 }");
  refuses("OTFMapFusion", slope + "map (i in 0:N) { x[i] = t[i] }", "may meet");
  refuses("OTFMapFusion", slope + "x[0] = 0.0  map (i in 0:N) { y[i] = t[i] }", "may meet");
  refuses("OTFMapFusion",
          "temp t: f64[N]  map (i in 1:N) { t[i] = x[i - 1] }  map (i in 0:N) { y[i] = t[i] }",
          "may not fill 't'");
}

TEST_CASE("MapCollapse") {
  const std::string nest = "map (i in 0:N) { map (j in 0:M) { B[i, j] = 2.0 * A[i, j] } }";
  rewrites("MapCollapse(max_rank=2)", nest, "map (i in 0:N, j in 0:M) { B[i, j] = 2.0 * A[i, j] }");
  refuses("MapCollapse", "map (i in 0:N) { map (j in 0:min(i, M)) { B[i, j] = 1.0 } }",
          "the range of 'j' depends on 'i'");
  refuses("MapCollapse", "map (i in 0:N) { temp t: f64[M]  map (j in 0:M) { t[j] = 1.0 } }",
          "'t' is declared between");
  refuses("MapCollapse", "map (i in 0:N) { reduce (j in 0:M) { x[i] += A[i, j] } }",
          "a reduce within a map");
  refuses("MapCollapse", "map (i in 0:N) sequential { map (j in 0:M) { B[i, j] = 1.0 } }",
          "schedules differ");
  refuses("MapCollapse(max_rank=2)",
          "map (i in 0:N, k in 0:1) { map (j in 0:M) { B[i, j] = 1.0 } }",
          "rank 3 exceeds max_rank=2");
}

TEST_CASE("MapInterchange and MapDimShuffle") {
  rewrites("MapInterchange", "map (j in 0:M) { reduce (i in 0:N) { z[j] += A[i, j] } }",
           "reduce (i in 0:N) { map (j in 0:M) { z[j] += A[i, j] } }");
  refuses("MapInterchange", "reduce (k in 0:2) { map (i in 0:N) { x[i + k] += y[i] } }",
          "may meet");
  rewrites("MapDimShuffle", "map (j in 0:M, i in 0:N) { B[i, j] = A[i, j] }",
           "map (i in 0:N, j in 0:M) { B[i, j] = A[i, j] }");
  refuses("MapDimShuffle(order=[0, 0])", "map (j in 0:M, i in 0:N) { B[i, j] = 1.0 }",
          "each of the 2 dimensions once");
}

TEST_CASE("MapTiling") {
  rewrites("MapTiling(tile_sizes=[4, 3])", "map (i in 0:N, j in 1:M) { B[i, j] = A[i, j] }", R"(
    map (i_tile in 0:(N + 3) // 4, j_tile in 0:(M + 1) // 3) {
      map (i in 4 * i_tile:min(4 * i_tile + 4, N), j in 3 * j_tile + 1:min(3 * j_tile + 4, M)) { B[i, j] = A[i, j] }
    })");
  refuses("MapTiling(tile_sizes=[4, 3])", "map (i in 0:N) { x[i] = 1.0 }",
          "from 1 to 1 tile sizes");
}

TEST_CASE("auto makes softmax one pass over each row, and its recipe replays") {
  const Program original = parse(program(R"(
    temp top: f64[N]  temp e: f64[N, M]  temp total: f64[N]
    map (i in 0:N) { temp t: f64  t = -inf  reduce (j in 0:M) { t max= A[i, j] }  top[i] = t }
    map (i in 0:N, j in 0:M) { e[i, j] = exp2(A[i, j] - top[i]) * exp2(exp2(0.0 * A[i, j])) }
    map (i in 0:N) { temp t: f64  t = 0.0  reduce (j in 0:M) { t += e[i, j] }  total[i] = t }
    map (i in 0:N, j in 0:M) { B[i, j] = e[i, j] / total[i] })"));
  Program optimised = original;
  const Recipe recipe = compiler().optimize(optimised);
  CHECK(optimised.body.ops().size() == 1);
  CHECK(optimised.body.locals().empty());
  check_equivalent(original, optimised, "cpu");

  Program replayed = original;
  compiler().optimize(
      replayed,
      {.recipe = parse_recipe(std::make_shared<SourceFile>(SourceFile{"r", print(recipe)})),
       .strategy = ""});
  CHECK(print(replayed) == print(optimised));
}

TEST_CASE("auto does not block a map that it has just blocked") {
  Program transposing = parse(program(R"(
    temp t: f64[M, N]
    map (j in 0:M) { loop (i in 1:N) { t[j, i] = A[i, j]  B[i, j] = B[i - 1, j] + t[j, i] } }
    return t)"));
  const Recipe recipe = compiler().optimize(transposing);
  CHECK(std::ranges::count(recipe, "MoveMapIntoLoop", &Step::transformation) == 1);
}

TEST_CASE("both expansions of matmul agree") {
  const auto product = [](const std::string& implementation) {
    return parse(
        program("temp t: f64[N, N]  call matmul(A[N - 1 - i, k] for (i in 0:N, k in 0:M), B[j, k] "
                "for (k in 0:M, j in 0:N))"
                " -> (t[i, j] for (i in 0:N, j in 0:N))" +
                implementation + "  return t"));
  };
  check_equivalent(product(""), product(""), "cpu");
  check_equivalent(product(""), product(R"([implementation = "pure"])"), "cpu");
  CHECK_THAT(error_of([&] { compiler().source(product(R"([implementation = "MKL"])")); }),
             Catch::Contains("no expansion 'MKL'"));
}

}  // namespace
