#include "cases.hpp"

#include <catch2/catch.hpp>
#include <filesystem>
#include <sstream>

#include <triode/support/files.hpp>

#include "harness.hpp"

namespace triode::test {
namespace {

std::string traced(const std::string& body) {
  std::string source = "import numpy as np\ndef f(A, B, x):\n";
  std::istringstream lines(body);
  for (std::string line; std::getline(lines, line);) source += "    " + line + "\n";
  const TemporaryFolder folder;
  const std::string path = folder.path() + "/case.py";
  write_file(path, source);
  const NamedTensors inputs{{"A", Tensor::zeros(DType::f64, {6, 6})},
                            {"B", Tensor::zeros(DType::f64, {6, 6})},
                            {"x", Tensor::zeros(DType::f64, {6})}};
  return print(compiler().read(path, {.entry = "f", .inputs = inputs, .strict = false}),
               Annotations::omit);
}

class Runner {
 public:
  void run(const Directive& d) {
    if (d.verb == "given" && d.rest == "python") {
      clauses_.clear();
      given_ = last_ = traced(d.block);
    } else if (d.verb == "given") {
      clauses_ = d.rest;
      given_ = last_ = program(d.block);
    } else if (d.verb == "apply" || d.verb == "then") {
      const std::string before = d.verb == "apply" ? given_ : last_;
      last_ = program(d.block);
      check_rewrite(d.rest, before, last_);
    } else if (d.verb == "refuse" && !d.block.empty()) {
      check_refusal(d.rest, given_, Catch::trim(d.block));
    } else if (d.verb == "take") {
      Program taken = parse(last_);
      compiler().optimize(taken,
                          {.recipe = {parse_step(d.rest)}, .strategy = "", .departures = false});
      check_equivalent(parse(last_), taken);
      last_ = print(taken, Annotations::omit);
    } else if (d.verb == "optimise") {
      Program optimised = parse(given_);
      compiler().optimize(optimised);
      check_equivalent(parse(given_), optimised, "shuffled");
      last_ = print(optimised, Annotations::omit);
    } else if (d.verb == "shows" && !d.rest.empty()) {
      CHECK_THAT(tidy(last_), Catch::Contains(d.rest));
    } else if (d.verb == "lacks") {
      CHECK_THAT(tidy(last_), !Catch::Contains(d.rest));
    } else if (d.verb != "backs") {
      FAIL_CHECK("this directive is unknown or incomplete");
    }
  }

 private:
  std::string program(const std::string& block) const {
    return block.starts_with("program ") ? block : standard_program(block, clauses_);
  }

  std::string clauses_;
  std::string given_;
  std::string last_;
};

}  // namespace

std::string source_path(const std::string& relative) { return TRIODE_SOURCE_DIR "/" + relative; }

std::vector<std::string> case_files() {
  std::vector<std::string> paths;
  for (const auto& entry :
       std::filesystem::directory_iterator(source_path("tests/plugins/transforms/cases")))
    paths.push_back(entry.path());
  std::ranges::sort(paths);
  return paths;
}

std::vector<Directive> read_cases(const std::string& path) {
  std::vector<Directive> directives;
  std::istringstream lines(read_file(path));
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    if (line.starts_with("  ") && !directives.empty()) {
      directives.back().block += line.substr(2) + "\n";
    } else {
      const std::size_t end = std::min(line.find(' '), line.size());
      directives.push_back({number, line.substr(0, end), Catch::trim(line.substr(end))});
    }
  }
  return directives;
}

void run_cases(const std::string& path) {
  Runner runner;
  for (const Directive& directive : read_cases(path)) {
    INFO(format("{}:{}: {} {}", path, directive.line, directive.verb, directive.rest));
    CHECK_NOTHROW(runner.run(directive));
  }
}

std::string standard_program(const std::string& body, const std::string& clauses) {
  return "program f(N: index, M: index, A: f64[N, M], B: f64[N, M], x: f64[N + 2], y: f64[N + 2], "
         "z: f64[M]) " +
         clauses + " {\n" + body + "\n}";
}

}  // namespace triode::test
