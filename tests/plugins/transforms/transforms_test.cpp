// The files of cases, and what the transformations achieve together. To run one file:
//
//   triode_tests transformations -c map_fusion

#include <catch2/catch.hpp>
#include <filesystem>

#include "cases.hpp"
#include "harness.hpp"

namespace {
using namespace triode;
using namespace triode::test;

TEST_CASE("transformations") {
  for (const std::string& path : case_files()) {
    DYNAMIC_SECTION(std::filesystem::path(path).stem().string()) { run_cases(path); }
  }
}

TEST_CASE("auto makes softmax one pass over each row, and its recipe replays") {
  const Program original = parse(standard_program(R"(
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
  Program transposing = parse(standard_program(R"(
    temp t: f64[M, N]
    map (j in 0:M) { loop (i in 1:N) { t[j, i] = A[i, j]  B[i, j] = B[i - 1, j] + t[j, i] } }
    return t)"));
  const Recipe recipe = compiler().optimize(transposing);
  CHECK(std::ranges::count(recipe, "MoveMapIntoLoop", &Step::transformation) == 1);
}

TEST_CASE("the cpu backend runs vectors and the buffers of tiles") {
  const Program original = parse(standard_program(R"(
    temp t: f64[N, M]
    map (i in 0:N, j in 0:M) { t[i, j] = A[i, j] + 1.0 }
    map (i in 1:N, j in 1:M) { B[i, j] = t[i - 1, j] * t[i, j - 1] })"));
  Program changed = original;
  for (const char* step : {"BufferTiling(tile_sizes=[4, 8])", "Vectorization at B/B"})
    apply(changed, parse_step(step), compiler().registry());
  check_equivalent(original, changed, "cpu");
}

TEST_CASE("both expansions of matmul agree") {
  const auto product = [](const std::string& implementation) {
    return parse(standard_program(
        "temp t: f64[N, N]  call matmul(A[N - 1 - i, k] for (i in 0:N, k in 0:M), B[j, k] "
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
