#include <triode/triode.hpp>

#include <catch2/catch.hpp>
#include <filesystem>
#include <numeric>
#include <thread>

#include <triode/support/files.hpp>

namespace {

using namespace triode;
using Catch::Contains;
using Values = std::vector<double>;

constexpr auto axpy = R"(
  program axpy(a: f64, x: f64[N], y: f64[N], N: index) {
    map (i in 0:N) { y[i] = a * x[i] + y[i] }
  })";

constexpr auto pick = R"(
  program pick(x: f64[N], k: index, N: index) {
    check k < N else IndexError("index {} is out of bounds", k)
    return numpy(x[k])
  })";

/// Holds 0, 1, 2, ... in memory order.
Tensor ramp(std::vector<std::int64_t> shape) {
  Tensor tensor = Tensor::zeros(DType::f64, std::move(shape));
  std::iota(tensor.as<double>(), tensor.as<double>() + tensor.size(), 0.0);
  return tensor;
}

Tensor scalar(const Scalar& value) {
  Tensor tensor = Tensor::zeros(value.dtype, {});
  value.store(tensor.data);
  return tensor;
}

Tensor real(double value) { return scalar(Scalar::of(value)); }
Tensor whole(std::int64_t value) { return scalar(Scalar::of(value)); }

Tensor slice(Tensor vector, std::int64_t begin, std::int64_t count, std::int64_t step = 1) {
  return {DType::f64, vector.as<double>() + begin, {count}, {step}, std::move(vector.owner)};
}

Values values(const Tensor& tensor) {
  const Tensor dense = tensor.clone();
  return {dense.as<double>(), dense.as<double>() + dense.size()};
}

std::string names(const NamedTensors& tensors) {
  return join(tensors, " ", [](const auto& item) { return item.first; });
}

struct Sandbox {
  TemporaryFolder folder;
  Settings settings{.cache_dir = path("cache"), .data_dir = "", .plugin_path = {}};
  Compiler compiler{settings};

  std::string path(const char* name) const { return format("{}/{}", folder.path(), name); }

  Kernel compile(const std::string& text, const std::string& backend = "interpreter") const {
    return compiler.compile(parse(text), {.backend = backend, .strategy = ""});
  }
};

TEST_CASE_METHOD(Sandbox, "a kernel runs in place and deduces sizes", "[embedding]") {
  const Kernel kernel = compile(axpy, GENERATE("interpreter", "cpu"));
  const Tensor y = ramp({3});
  CHECK(names(kernel({{"y", y}, {"x", ramp({3})}, {"a", real(2)}})) == "x y");
  CHECK(values(y) == Values{0, 3, 6});
  CHECK_NOTHROW(kernel({{"y", ramp({0})}, {"x", ramp({0})}, {"a", real(2)}, {"N", whole(0)}}));
}

TEST_CASE_METHOD(Sandbox, "results are numbered and outlive their makers", "[embedding]") {
  const NamedTensors outputs = compile(R"(
    program many(x: f64[N], N: index) {
      temp t: f64[N]
      map (i in 0:N) { t[i] = -x[i] }
      return (t, none, [python(N), (x)])
    })",
                                       GENERATE("interpreter", "cpu"))({{"x", ramp({2})}});
  REQUIRE(names(outputs) == "x __return_0 __return_2 __return_3");
  CHECK(values(outputs[1].second) == Values{0, -1});
  CHECK(*outputs[2].second.as<std::int64_t>() == 2);
  CHECK(outputs[3].second.owner == outputs[0].second.owner);
}

TEST_CASE_METHOD(Sandbox, "wrong arguments are named", "[embedding]") {
  const Kernel kernel = compile(axpy);
  const auto with_y = [&](const Tensor& y) {
    return kernel({{"a", real(1)}, {"x", ramp({3})}, {"y", y}});
  };
  CHECK_THROWS_WITH(kernel({{"x", ramp({3})}}), Contains("missing the arguments 'a', 'y'"));
  CHECK_THROWS_WITH(kernel({{"xs", ramp({3})}}), Contains("no parameter 'xs'; did you mean 'x'?"));
  CHECK_THROWS_WITH(kernel({{"a", real(1)}, {"a", real(1)}}), Contains("'a' is given twice"));
  CHECK_THROWS_WITH(with_y(Tensor::zeros(DType::f32, {3})),
                    Contains("'y' must be a 1-d array of float64, not a 1-d array of float32"));
  CHECK_THROWS_WITH(with_y(ramp({3, 1})), Contains("not a 2-d array"));
  CHECK_THROWS_WITH(with_y(ramp({4})), Contains("'y' has shape (4,) but must have shape (N,), "
                                                "where N = 3 (from x.shape[0])"));
}

TEST_CASE_METHOD(Sandbox, "an unmet requirement is shown with its values", "[embedding]") {
  const Kernel kernel = compile("program f(N: index, M: index) requires N >= 0 and M >= N {}");
  CHECK_THROWS_WITH(kernel({{"N", whole(5)}, {"M", whole(2)}}),
                    Contains("'f' requires M >= N, where N = 5, M = 2"));
}

TEST_CASE_METHOD(Sandbox, "scalars convert only when nothing is lost", "[embedding]") {
  const Kernel kernel = compile("program f(a: f64, b: u8) { return numpy(a + f64(b)) }");
  CHECK(values(kernel({{"a", whole(2)}, {"b", whole(255)}}).at(0).second) == Values{257});
  CHECK_THROWS_WITH(kernel({{"a", real(2)}, {"b", whole(-1)}}), Contains("does not fit in uint8"));
  CHECK_THROWS_WITH(kernel({{"a", real(2)}, {"b", real(1)}}),
                    Contains("must be a scalar of uint8"));
  CHECK_THROWS_WITH(compile("program f(a: f64) { a = 1.0 }")({{"a", whole(0)}}),
                    Contains("must be a scalar of float64"));
}

TEST_CASE_METHOD(Sandbox, "another memory order is copied in and back", "[embedding]") {
  const Kernel kernel = compile(R"(
    program number(A: f64[M, N], M: index, N: index) {
      map (i in 0:M, j in 0:N) { A[i, j] = A[i, j] + f64(10 * j) }
      return A
    })",
                                GENERATE("interpreter", "cpu"));
  Tensor columns = ramp({2, 3});
  columns.strides = {1, 2};
  const std::vector<Result> results = kernel.call({{"A", columns}});
  CHECK(values(columns) == Values{0, 12, 24, 1, 13, 25});
  CHECK(values(results.at(0).value) == values(columns));
}

TEST_CASE_METHOD(Sandbox, "arguments overlap only where the program allows", "[embedding]") {
  const Tensor memory = ramp({4});
  CHECK_THROWS_WITH(
      compile(axpy)({{"a", real(1)}, {"x", slice(memory, 0, 3)}, {"y", slice(memory, 1, 3)}}),
      Contains("'x' and 'y' overlap"));

  const Kernel shift = compile(R"(
    program shift(x: f64[N], y: f64[N], N: index) overlap y, x {
      loop (i in 0:N) { y[i] = x[i] }
    })");
  shift({{"x", slice(memory, 0, 3)}, {"y", slice(memory, 1, 3)}});
  CHECK(values(memory) == Values{0, 0, 0, 0});
  // A copy would hide the overlap.
  CHECK_THROWS_WITH(shift({{"x", slice(memory, 0, 2, 2)}, {"y", slice(memory, 1, 2)}}),
                    Contains("'x' has strides (2,)"));
}

TEST_CASE_METHOD(Sandbox, "try_call deduces strides and declines a misfit", "[embedding]") {
  const Kernel kernel = compile(R"(
    program last(x: f64[N] strides(S), N: index, S: index) requires N >= 1 {
      return numpy(x[N - 1])
    })",
                                GENERATE("interpreter", "cpu"));
  Tensor x = slice(ramp({9}), 0, 3, 4);
  const std::vector<Argument> arguments{{x.data, x.shape.data(), x.strides.data()}, {}, {}};
  std::vector<Result> results;
  REQUIRE(kernel.try_call(arguments, results));
  CHECK(values(results.at(0).value) == Values{8});
  x.shape[0] = 0;
  CHECK_FALSE(kernel.try_call(arguments, results));
}

TEST_CASE_METHOD(Sandbox, "a program may have many parameters", "[embedding]") {
  NamedTensors inputs;
  for (int k = 0; k < 40; ++k) inputs.emplace_back(format("p{}", k), real(k));
  const std::string list = join(inputs, ", ", [](const auto& p) { return p.first + ": f64"; });
  const Kernel kernel = compile(format("program f({}) { return numpy(p39) }", list));
  CHECK(values(kernel(inputs).at(0).second) == Values{39});
}

TEST_CASE_METHOD(Sandbox, "what a program raises shows its line", "[embedding]") {
  const std::string backend = GENERATE("interpreter", "cpu");
  const NamedTensors inputs{{"x", ramp({2})}, {"k", whole(7)}};
  const std::string report = ":3:5: IndexError: index 7 is out of bounds\n    3 |     check k < N";
  CHECK_THROWS_WITH(compile(pick, backend)(inputs), Contains(report));

  // A saved graph names its source, whose text is then found on disk.
  write_file(path("pick.tir"), pick);
  compiler.save(compiler.read(path("pick.tir")), path("saved.tir"));
  CHECK_THROWS_WITH(
      compiler.compile(compiler.read(path("saved.tir")), {.backend = backend})(inputs),
      Contains("pick.tir" + report));
}

TEST_CASE_METHOD(Sandbox, "the cache tells programs and options apart", "[embedding]") {
  Program program = parse(axpy);
  const CompileOptions options{.backend = "interpreter", .strategy = ""};
  CHECK_FALSE(compiler.compile(program, options).from_cache());
  CHECK(Compiler(settings).compile(program, options).from_cache());
  CHECK_FALSE(compiler.compile(program, {.backend = "shuffled", .strategy = ""}).from_cache());
  CHECK_FALSE(compiler.compile(program, {.backend = "interpreter"}).from_cache());
  program.strict = true;
  CHECK_FALSE(compiler.compile(program, options).from_cache());
}

TEST_CASE_METHOD(Sandbox, "programs stay distinct without a cache", "[embedding]") {
  write_file(settings.cache_dir, "a file, where a folder should be");
  const Kernel one = compile("program f() { return numpy(1.0) }", "cpu");
  const Kernel two = compile("program f() { return numpy(2.0) }", "cpu");
  CHECK(values(one({}).at(0).second) == Values{1});
  CHECK(values(two({}).at(0).second) == Values{2});
}

TEST_CASE_METHOD(Sandbox, "threads may compile and call at once", "[embedding]") {
  const std::vector<Tensor> results{ramp({3}), ramp({3}), ramp({3})};
  std::vector<std::jthread> threads;
  for (const Tensor& y : results)
    threads.emplace_back([&] {
      compile(axpy, "cpu")({{"a", real(1)}, {"x", ramp({3})}, {"y", y}});
    });
  threads.clear();
  for (const Tensor& y : results) CHECK(values(y) == Values{0, 2, 4});
}

TEST_CASE_METHOD(Sandbox, "files go by their extensions", "[embedding]") {
  const Program program = parse(axpy);
  for (const char* name : {"a.tir", "a.cpp", "a.so"}) compiler.save(program, path(name));
  CHECK(print(compiler.read(path("a.tir"))) == print(program));
  CHECK(compiler.read(path("a.tir"), {.strict = true}).strict);
  CHECK(read_file(path("a.cpp")) == compiler.source(program));
  CHECK(read_file(path("a.so")).starts_with("\177ELF"));

  CHECK_THROWS_WITH(compiler.read(path("a.tir"), {.entry = "f"}), Contains("has no entry 'f'"));
  CHECK_THROWS_WITH(compiler.read(path("a.cpp")), Contains("the known extensions are .tir"));
  CHECK_THROWS_WITH(compiler.save(program, path("a.txt")), Contains("no plugin provides a format"));
  CHECK_FALSE(std::filesystem::exists(path("a.txt")));
}

TEST_CASE_METHOD(Sandbox, "an unknown step, strategy or backend is refused", "[embedding]") {
  Program program = parse(axpy);
  CHECK_THROWS_WITH(compiler.optimize(program, {.recipe = {{"Nothing"}}}), Contains("'Nothing'"));
  CHECK_THROWS_WITH(compiler.optimize(program, {.strategy = "luck"}), Contains("strategy 'luck'"));
  CHECK_THROWS_WITH(compiler.compile(program, {.backend = "cpus"}), Contains("did you mean 'cpu'"));
}

}  // namespace
