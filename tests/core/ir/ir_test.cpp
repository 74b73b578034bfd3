// The text form, the verifier, the rewriter and the analyses, on programs written as text.

#include <catch2/catch.hpp>

#include <triode/analysis/dataflow.hpp>
#include <triode/plugin.hpp>

#include "harness.hpp"

namespace {
using namespace triode;
using namespace triode::test;
using Catch::Contains;

// Format 1 with every construct. It must read back unchanged in every later version.
constexpr auto sample = R"(triode 2
source "a \"b\".py"
program `map`(N: index, A: f64[N, 2] order(1, 0), B: c64[N] strides(3), λ: u8)
    strict
    requires N >= 1
    overlap A, B {
  temp t: f64[N, 2]
  map (i in 0:N, j in 0:min(2, i)) sequential {
    t[i, j] = -A[i, j] * (f64(λ + u8(3)) - libm_sin(A[i, j]) * 1e-07)  @"t" 0:3:5:9
  }  @"t" 0:3:5:9
  carried u: f64[N] strides(2)
  view v: f64[N] strides(2) = t[1]
  carry u = v  @"carry"
  while {
    let k = i64(u[0])  @"k"
    check k < N and k >= 0 else IndexError("{}\n", k)  @"check"
    loop (m in k:N) {
      if m % 2 == 0 {
        break 2  @"exit"
      } else {
        continue  @"exit"
      }  @"if"
    }  @"for_m"
  }  @"while"
  temp s: f32
  s = f32(nan)  @"s"
  reduce pairwise (i in 0:N) {
    s fmax= abs(B[i] * complex(f32(0.1), f32(-inf)))  @"s"
  }  @"s#2"
  call matmul(A[i, k] for (i in 0:N, k in 0:2), s) -> (t[0, 0]) [note = "x"] [ordered]  @"matmul"
  return (t, [python(N), numpy(s)], none)  @"return"
}
)";

TEST_CASE("the text form reads back exactly") { CHECK(print(parse(sample)) == sample); }

TEST_CASE("sizes with large coefficients read back") {
  const std::string text = print(parse(R"(
    program f(N: index, A: f64[3 * N * N // 2]) {
      map (i in 0:N, j in 0:min(8388480 * i + 128, N)) { A[j] = 1.0 }
    })"));
  CHECK(print(parse(text)) == text);
  CHECK_THAT(text, Contains("8388480 * i"));
}

TEST_CASE("an expression that is too deep to walk is refused") {
  std::string text = "program f(x: f64) { x = x";
  for (int k = 0; k < 50'000; ++k) text += " + x";
  CHECK_THAT(error_of([&] { parse(text + " }"); }), Contains("more than 10000 operations deep"));
}

TEST_CASE("a newer format is refused by its number") {
  CHECK_THAT(error_of([] { parse("triode 3 program f() {}"); }), Contains("format 3"));
}

TEST_CASE("faulty text is refused with its place and cause") {
  const auto [body, cause] = GENERATE(table<std::string, std::string>({
      {"Ax[0] = 1.0", "1:34: error: 'Ax' is not defined; did you mean 'A'?"},
      {"A[0] = 1", "'A' holds f64, but is given i64"},
      {"A[0] = 1.0 + N", "'add' needs i64 here, not f64"},
      {"A[0, 0] = 1.0", "'A' has 1 axes, not 2"},
      {"A[i64(A[0])] = 1.0", "name data with 'let'"},
      {"A[0] sub= 1.0", "'sub' is not a reduction"},
      {"break", "there are not 1 loops to leave"},
      {"loop (t in 0:N) { map (i in 0:N) { break } }", "control cannot leave a map early"},
      {"loop (i in 0:N, j in 0:N) {}", "a loop cannot have 2 dimensions"},
      {"if N {}", "a condition is a bool"},
      {"carry A = A", "'A' is not carried"},
      {"carried u: f64[N] carry u = A map (i in 0:N) { carry u = A }",
       "shared by a map's iterations"},
      {"map (N in 0:1) {}", "'N' is defined twice"},
      {"A[0] = " + std::string(5000, '('), "levels deep"},
  }));
  const std::string text = "program f(N: index, A: f64[N]) { " + body + " }";
  CHECK_THAT(error_of([&] { parse(text); }), Contains(cause));
}

TEST_CASE("expressions fold only where no bit changes") {
  const Expr x(Memlet{Container::temporary("x", DType::f64)});
  CHECK(x * Expr::number(1, DType::f64) == x);
  CHECK_FALSE(x + Expr::number(0, DType::f64) == x);
  CHECK(Expr::number(200, DType::u8) + Expr::number(100, DType::u8) == Expr::number(44, DType::u8));
  CHECK(Expr(Prim::mod, {Expr::number(-7, DType::f64), Expr::number(2, DType::f64)}) ==
        Expr::number(1, DType::f64));
}

constexpr auto chain = R"(
  program f(N: index, A: f64[N], B: f64[N]) {
    temp t: f64[N]
    map (i in 0:N) { t[i] = 0.0 }
    map (i in 0:N) { t[i] = A[i] }
    map (i in 0:N) { B[i] = t[i] }
    let k = i64(B[0])
    A[k] = 1.0
  })";

TEST_CASE("a rewrite that fails the verifier leaves the program as it was") {
  const Program program = parse(chain);
  Rewriter rewriter(program);
  rewriter.erase(Cursor::roots(program)[3]);
  CHECK_THAT(error_of([&] { rewriter.commit(); }), Contains("'k' is not defined here"));
  CHECK(print(program, Annotations::omit) == tidy(chain));
}

TEST_CASE("edits take effect together, and share what they leave alone") {
  const Program program = parse(chain);
  const std::vector<Cursor> ops = Cursor::roots(program);
  Rewriter rewriter(program);
  for (const int k : {0, 2, 1}) rewriter.erase(ops[k]);
  const Program result = rewriter.commit();
  CHECK(result.body.locals().empty());
  CHECK(result.body.ops().front().is(*ops[3]));
  CHECK(ops[1].children()[0].place() == "t#2/t");
}

TEST_CASE("the dataflow graph follows versions") {
  const Program program = parse(chain);
  const Dataflow graph(program.body);
  CHECK(consumers(program.body, 0).empty());
  CHECK(consumers(program.body, 1) == std::vector{2});
  CHECK(consumers(program.body, 3) == std::vector{4});
  const auto has = [&](int from, int to, Dataflow::EdgeKind kind) {
    return std::ranges::any_of(
        graph.edges(), [&](auto& e) { return e.from == from && e.to == to && e.kind == kind; });
  };
  CHECK(has(0, 1, Dataflow::EdgeKind::output));
  CHECK(has(1, 4, Dataflow::EdgeKind::anti));
}

TEST_CASE("patterns match in program order") {
  struct Match {
    Cursor writer, tasklet, reader;
  };
  const auto pattern = match::map(&Match::writer)
                           .only(match::op<Tasklet>(&Match::tasklet))
                           .feeding(match::op<>(&Match::reader));
  std::vector<std::string> found;
  for (const Site& site : pattern.graph().matches(parse(chain)))
    found.push_back(pattern.bind(site)->tasklet.place() + " " + pattern.bind(site)->reader.place());
  CHECK(found == std::vector<std::string>{"t#2/t B", "B/B k"});
}

namespace {

struct Handover {
  Cursor producer, consumer;
  Containers between;
};

/// For each match of the operations: its containers, or why there are none.
std::vector<std::string> outcomes(const Pattern<Handover>& pattern, const std::string& body) {
  const Program program = parse(
      "program f(N: index, A: f64[N], B: f64[N]) { temp t: f64[N]  temp u: f64[N] " + body + "}");
  std::vector<std::string> found;
  for (const Site& site : pattern.graph().matches(program)) {
    const std::optional<Handover> match = pattern.bind(site);
    found.push_back(match ? join(match->between)
                          : pattern.graph().why_unbound(site).reason().message);
  }
  return found;
}

}  // namespace

TEST_CASE("a pattern names the temporaries between a writer and its only reader") {
  const auto between = match::temporary(&Handover::between);
  const auto producer = match::map(&Handover::producer);
  const auto consumer = match::map(&Handover::consumer);
  const auto pattern = GENERATE_COPY(producer.writes(between.read_only_by(consumer)),
                                     consumer.reads(between.written_only_by(producer)));
  const auto [body, expected] = GENERATE(table<std::string, std::string>({
      {"map (i in 0:N) { t[i] = A[i] }  map (i in 0:N) { B[i] = t[i] }", "t"},
      {"map (i in 0:N) { t[i] = A[i]  u[i] = 1.0 }  map (i in 0:N) { B[i] = t[i] + u[i] }", "t, u"},
      {"map (i in 0:N) { A[i] = 1.0 }  map (i in 0:N) { B[i] = A[i] }",
       "'A' is needed outside this region"},
      {"map (i in 0:N) { t[i] = A[i] }  map (i in 0:N) { B[i] = t[i] }  return t",
       "'t' is returned, carried or viewed"},
      {"map (i in 0:N) { t[i] = A[i] }  map (i in 0:N) { B[i] = t[i] }  A[0] = t[0]",
       "'t' has other users"},
      {"map (i in 0:N) { t[i] = A[i] }  map (i in 0:N) { t[i] = t[i] + 1.0 }",
       "'t' does not just pass from one to the other"},
  }));
  CHECK(outcomes(pattern, body) == std::vector{expected});
}

TEST_CASE("a pattern says where a container starts, ends and changes") {
  const std::string body = R"(
    map (i in 0:N) { t[i] = A[i] }
    map (i in 0:N) { t[i] = t[i] + 1.0  u[i] = t[i] })";
  const auto written = [&](const ContainerPattern<Handover>& container) {
    return join(outcomes(match::map(&Handover::producer).writes(container), body), "; ");
  };
  const auto any = match::temporary(&Handover::between);
  CHECK(written(any) == "t; t, u");
  CHECK(written(any.starting_here()) == "t; u");
  CHECK(written(any.ending_here()) == "'t' is needed afterwards; t, u");
  CHECK(written(any.not_updated_here()) == "t; u");
  CHECK(written(any.not_changed_elsewhere()) == "'t' is changed elsewhere; u");
  CHECK(written(any.where("matrix", [](const Container& c) { return c.rank() == 2; })) ==
        "it writes no matrix; it writes no matrix");
}

TEST_CASE("swapped buffers stay apart, and a shared one does not") {
  const auto shared = [](const std::string& moves) {
    const Program program = parse(R"(program f(N: index, A: f64[N], B: f64[N]) {
      carried u: f64[N]  carried v: f64[N]  carry u = A, v = B
      loop (t in 0:N) { u[t] = v[0]  carry )" +
                                  moves + "} }");
    return Aliases(program).may_share(program.body.locals()[0], program.body.locals()[1]);
  };
  CHECK_FALSE(shared("u = v, v = u"));
  CHECK(shared("u = v"));
}

TEST_CASE("iterations are independent only where that is proved") {
  const auto [body, independent] = GENERATE(table<std::string, bool>({
      {"A[i] = A[i] + 1.0", true},
      {"A[i + 1] = A[i]", false},
      {"A[2 * i] = A[2 * i + 1]", true},
      {"A[i + N] = A[i]", true},
      {"A[i + M] = A[i]", false},
      {"A[i // 2] = 1.0", false},
      {"if i == 3 { A[0] = 1.0 }", true},
      {"let k = i64(B[i])  A[k] = 1.0", false},
      {"let k = i64(B[i])  A[i] = B[k]", true},
      {"temp t: f64  t = B[i]  A[i] = t", true},
      {"view v: f64[2] = A[i]  v[1] = v[0]", false},
      {"A[i] = C[i]", false},
      {"if B[i] < 0.0 { break }", false},
  }));
  const Program program = parse(
      "program f(N: index, M: index, A: f64[9 * N], B: f64[N], C: f64[N]) overlap A, C { loop (i "
      "in 0:N) {" +
      body + "} }");
  INFO(body);
  CHECK(iterations_independent(Cursor::roots(program)[0]).refused() == !independent);
}

TEST_CASE("recipes read back, and name what is wrong") {
  const std::string text =
      "triode recipe 3\nMapTiling(tile_sizes=[8, 4]) at for_t/B#2\nMapFusion at t with u match 2\n";
  const auto read = [](const std::string& s) {
    return parse_recipe(std::make_shared<SourceFile>(SourceFile{"r", s}));
  };
  CHECK(print(read("# tuned\n" + text)) == text);
  CHECK_THAT(error_of([&] { read("triode recipe 9"); }), Contains("format 9"));
  CHECK_THAT(error_of([&] { read("\nMapTiling(8"); }), Contains("r:2:1") && Contains("closing"));
  check_refusal("MapTilling", chain, "did you mean 'MapTiling'?");
  check_refusal("MapTiling(tile_size=2)", chain, "did you mean 'tile_sizes'?");
  check_refusal("MapTiling(tile_sizes=0)", chain, "at least 1");
  check_refusal("MapTiling at nowhere", chain, "there is nothing at 'nowhere'");
}

}  // namespace
