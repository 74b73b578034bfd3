// Uses of the embedding API as the manual describes it. docs/embedding.md quotes some of them.

#include <triode/triode.hpp>

#include <catch2/catch.hpp>
#include <filesystem>

#include <triode/explain.hpp>
#include <triode/support/files.hpp>

namespace {

/// The working folder for as long as it lives, with a program and its input.
struct Desk {
  triode::TemporaryFolder folder;
  std::filesystem::path before = std::filesystem::current_path();

  Desk() {
    std::filesystem::current_path(folder.path());
    triode::write_file("heat.py", "def kernel(u):\n    C = u @ u\n    return C\n");
    std::vector<double> u{1, 2, 3, 4};
    const std::int64_t n = 2;
    const std::int64_t m = 2;
    const triode::Tensor grid{
        .dtype = triode::DType::f64, .data = u.data(), .shape = {n, m}, .strides = {m, 1}};
    triode::write_npz("in.npz", {{"u", grid}});
  }
  Desk(const Desk&) = delete;
  Desk& operator=(const Desk&) = delete;
  ~Desk() { std::filesystem::current_path(before); }
};

}  // namespace

TEST_CASE_METHOD(Desk, "the manual's application runs a file", "[embedding]") {
  const triode::NamedTensors inputs = triode::read_npz("in.npz");
  const triode::Compiler compiler;
  const triode::Program program = compiler.read("heat.py", {.entry = "kernel", .inputs = inputs});
  const triode::Kernel kernel = compiler.compile(program);
  triode::write_npz("out.npz", kernel(inputs));

  const auto [name, square] = triode::read_npz("out.npz").back();
  CHECK(name == "__return");
  CHECK(std::vector(square.as<double>(), square.as<double>() + 4) ==
        std::vector<double>{7, 10, 15, 22});
}

TEST_CASE_METHOD(Desk, "the manual's application takes a gradient", "[embedding]") {
  triode::write_file("loss.py", "def loss(u):\n    return (u**2).sum()\n");
  const triode::NamedTensors inputs = triode::read_npz("in.npz");
  const triode::Compiler compiler;

  const triode::Program loss = compiler.read("loss.py", {.inputs = inputs, .grad = {"u"}});
  const triode::NamedTensors outputs = compiler.compile(loss)(inputs);

  REQUIRE(outputs.size() == 3);
  CHECK(*outputs[1].second.as<double>() == 30);
  const double* slopes = outputs[2].second.as<double>();
  CHECK(std::vector(slopes, slopes + 4) == std::vector<double>{2, 4, 6, 8});
}

TEST_CASE_METHOD(Desk, "the manual's application takes steps", "[embedding]") {
  const triode::NamedTensors inputs = triode::read_npz("in.npz");
  const triode::Compiler compiler;
  triode::Program program = compiler.read("heat.py", {.inputs = inputs});

  for (const triode::Candidate& match : compiler.matches(program))
    if (match.verdict.refused()) std::puts(match.verdict.reason().render("refused").c_str());

  const triode::CompileOptions options{.recipe = {triode::parse_step("matmul.pure(now=true) at C")},
                                       .verify = inputs};  // or NamedTensors{} for seeded ones
  triode::Explanation explanation(compiler, program);
  const triode::Recipe steps = compiler.optimize(program, options, explanation.observer());
  std::puts(explanation.text(inputs).c_str());
  std::puts(triode::print(steps).c_str());  // parse_recipe() reads it back

  CHECK_THAT(triode::print(steps), Catch::Contains("matmul.pure(now=true) at C"));
}
