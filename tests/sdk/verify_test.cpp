// Seeded inputs, comparing programs, and checking the built-in transformations with both.

#include <catch2/catch.hpp>
#include <set>

#include <triode/plugin_check.hpp>

#include "harness.hpp"

namespace triode::test {
namespace {

using Catch::Contains;

const Tensor& named(const NamedTensors& inputs, const std::string& name) {
  return std::ranges::find(inputs, name, &NamedTensors::value_type::first)->second;
}

std::int64_t number(const NamedTensors& inputs, const std::string& name) {
  return *named(inputs, name).as<std::int64_t>();
}

/// Empty if the two bodies do the same.
std::string difference(const std::string& before, const std::string& after,
                       const std::string& clauses = "") {
  const auto program = [&](const std::string& body) {
    return parse("program f(N: index, x: f64[N], y: f64[N]) " + clauses + " {" + body + "}");
  };
  const Reference reference(compiler(), program(before));
  REQUIRE(reference.calls() > 0);
  const std::optional<Difference> found = reference.compare(program(after));
  return found ? found->why.render() : "";
}

TEST_CASE("Seeded sizes start at 0 and 1, and meet the requirements") {
  const auto free = sample_inputs(parse("program f(N: index, x: f64[N]) {}"));
  CHECK(number(free[0], "N") == 0);
  CHECK(number(free[1], "N") == 1);
  CHECK(number(free.back(), "N") > 32);

  const auto bound = sample_inputs(parse(R"(
    program f(N: index, M: index, K: index, x: f64[N - 3])
        requires N % 7 == 2 requires M == 2 * N + 1 requires K >= 1000 requires K < 1003 {})"));
  CHECK(bound.size() >= 3);
  for (const NamedTensors& inputs : bound) {
    CHECK(number(inputs, "N") % 7 == 2);
    CHECK(number(inputs, "M") == 2 * number(inputs, "N") + 1);
    CHECK(std::abs(number(inputs, "K") - 1001) <= 1);
    CHECK(named(inputs, "x").size() == number(inputs, "N") - 3);
  }
  CHECK(sample_inputs(parse("program f(N: index) requires N * N == 2 {}")).empty());
}

TEST_CASE("Seeded arguments are strided and overlap where the program allows") {
  const Program program = parse(R"(
    program f(N: index, S: index, x: f64[N] strides(S), y: f64[N], z: f64[N]) overlap x, y {
      map (i in 0:N) { x[i] = z[i] }
    })");
  std::set<bool> backwards;
  std::set<bool> overlapping;
  for (const std::uint64_t seed : {1, 2}) {
    for (const NamedTensors& inputs : sample_inputs(program, {seed})) {
      backwards.insert(number(inputs, "S") < 0);
      overlapping.insert(may_overlap(named(inputs, "x"), named(inputs, "y")));
      CHECK(!may_overlap(named(inputs, "x"), named(inputs, "z")));
    }
  }
  CHECK(backwards.size() == 2);
  CHECK(overlapping.size() == 2);
}

TEST_CASE("A comparison names the first element that differs") {
  CHECK_THAT(difference("map (i in 0:N) { y[i] = 7.0 }", "map (i in 0:min(N, 2)) { y[i] = 7.0 }"),
             Contains("y[2] is ") && Contains(" instead of 7.0"));
  CHECK_THAT(difference("return (python(N), x)", "return (python(N + 1), x)"),
             Contains("__return_0 is 1 instead of 0"));
  CHECK_THAT(difference("return x", "temp c: f64[N] map (i in 0:N) { c[i] = x[i] } return c"),
             Contains("an array that lies in x"));
}

TEST_CASE("A comparison sees overlaps, races and uninitialised memory") {
  const std::string staged =
      "temp t: f64[N] map (i in 0:N) { t[i] = x[i] } map (i in 0:N) { y[i] = t[i] }";
  const std::string direct = "loop (i in 0:N) { y[i] = x[i] }";
  CHECK(difference(staged, direct).empty());
  CHECK_THAT(difference(staged, direct, "overlap x, y"), Contains(" instead of "));
  CHECK_THAT(difference(staged, "temp s: f64 map (i in 0:N) { s = x[i] y[i] = s }"),
             Contains("two iterations of a map meet at 's'"));
  CHECK_THAT(difference(staged, "temp t: f64[N] map (i in 0:N) { y[i] = x[i] + 0.0 * t[i] }"),
             Contains("uninitialised"));
  CHECK_THAT(difference(staged, "view v: f64[N] = x[1] map (i in 0:N) { y[i] = v[i] }"),
             Contains("outside the storage"));
}

TEST_CASE("What the original leaves unspecified is not compared") {
  const std::string partly = "temp t: f64[N + 1] t[0] = 1.0 return t";
  CHECK(
      difference(partly, "temp t: f64[N + 1] map (i in 0:N + 1) { t[i] = 1.0 } return t").empty());
  CHECK_THAT(difference(partly, "temp t: f64[N + 1] t[0] = 2.0 return t"), Contains("__return[0]"));
  CHECK(Reference(compiler(), parse("program f(N: index) {" + partly + "}")).flaw());
}

TEST_CASE("Rounding may change unless the program is strict") {
  const std::string divided = "map (i in 0:N) { y[i] = x[i] / 7.0 }";
  const std::string multiplied = "map (i in 0:N) { y[i] = x[i] * (1.0 / 7.0) }";
  CHECK(difference(divided, multiplied).empty());
  CHECK_THAT(difference(divided, multiplied, "strict"), Contains(" instead of "));
  CHECK(!difference(divided, "map (i in 0:N) { y[i] = x[i] / 7.000001 }").empty());
}

TEST_CASE("A comparison sees exceptions and loops that do not end") {
  const std::string guarded = R"(check N != 1 else ValueError("one"))";
  CHECK_THAT(difference(guarded, ""), Contains(R"(the original raises ValueError("one"))"));
  CHECK_THAT(difference("", guarded), Contains("it raises ValueError"));
  CHECK_THAT(difference(guarded, R"(check N != 1 else KeyError("one"))"), Contains("KeyError"));
  CHECK_THAT(difference("", "while { if N != 1 { break } }"), Contains("does not end"));
}

TEST_CASE("Given inputs are left alone, and a result that cancels is no false alarm") {
  const auto sum = [](const std::string& element) {
    return parse("program f(N: index, x: f64[N]) { temp s: f64 s = 0.0 loop (i in 0:N) { s = s + " +
                 element + " } x[0] = 9.0 return numpy(s) }");
  };
  std::array values{0.1, 0.2, 0.3, -0.6};
  const NamedTensors inputs{{"x", {DType::f64, values.data(), {4}, {1}}}};
  const Reference reference(compiler(), sum("x[i]"), inputs);
  CHECK(!reference.compare(sum("x[N - 1 - i]")));
  CHECK(reference.compare(sum("x[i] + 0.000000001")));
  CHECK(values[0] == 0.1);
}

TEST_CASE("Random programs are well defined, and depend on the seed alone") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Program program = random_program(seed);
    INFO(print(program, Annotations::omit));
    const Reference reference(compiler(), program, Sampling{seed, 1000, 1});
    CHECK(reference.calls() > 0);
    if (reference.flaw()) FAIL_CHECK(reference.flaw()->why.render());
  }
  CHECK(print(random_program(7)) == print(random_program(7)));
}

TEST_CASE("Every built-in transformation passes the plugin check") {
  std::vector<std::string> names;
  for (const Rule& rule : Rule::all(compiler().registry())) names.push_back(rule.name());
  // It needs ranks; tests/sharding has its random programs.
  std::erase(names, "Distribute");
  for (const Finding& finding : check_plugins(compiler(), names, {.random_programs = 10})) {
    INFO(finding.name);
    // If this fails, add a program that it applies to under sdk/checker/programs.
    CHECK((finding.rewrites > 0 || finding.counterexample));
    if (const auto& example = finding.counterexample)
      FAIL_CHECK(to_string(example->step)
                 << "\n"
                 << print(example->program, Annotations::omit) << example->difference.why.render());
  }
}

}  // namespace
}  // namespace triode::test
