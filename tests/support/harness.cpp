#include "harness.hpp"

#include <catch2/catch.hpp>

#include <triode/support/files.hpp>
#include <triode/verify.hpp>

namespace triode::test {

const Compiler& compiler() {
  static const TemporaryFolder cache;
  static const Compiler instance(
      Settings{.cache_dir = cache.path(), .data_dir = "", .plugin_path = {}});
  return instance;
}

std::string tidy(const std::string& text) { return print(parse(text), Annotations::omit); }

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

void check_equivalent(const Program& expected, const Program& actual, const std::string& backend) {
  const Reference reference(compiler(), expected, Sampling{.work = 1e6});
  CHECK(reference.calls() > 0);
  if (const auto difference = reference.compare(actual, backend))
    FAIL_CHECK(difference->why.render() << "\n" << describe(difference->inputs));
}

void check_rewrite(const std::string& step, const std::string& before, const std::string& after) {
  Program program = parse(before);
  Program original = program;
  const Step taken = apply(program, parse_step(step), compiler().registry());
  CHECK(print(program, Annotations::omit) == tidy(after));
  original.strict = !departure(original, taken, Licence::none, compiler().registry());
  check_equivalent(original, program);
}

void check_refusal(const std::string& step, const std::string& text, const std::string& reason) {
  Program program = parse(text);
  CHECK_THAT(error_of([&] {
               compiler().optimize(
                   program, {.recipe = {parse_step(step)}, .strategy = "", .departures = false});
             }),
             Catch::Contains(reason));
  CHECK(print(program, Annotations::omit) == tidy(text));
}

}  // namespace triode::test
