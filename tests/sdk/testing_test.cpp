#include <catch2/catch.hpp>

#include <triode/plugin/registry.hpp>
#include <triode/testing.hpp>

namespace {
using namespace triode;

const std::string wrong_plugin = Registry::install_folder() + "/../../../tests/wrong/wrong.so";

/// Copies each element from `source`, in a nest of the given kind.
std::string copying(const std::string& kind, const std::string& source) {
  return "program p(N: index, x: f64[N + 1], y: f64[N]) { " + kind +
         " (i in 0:N) { x[i] = " + source + " } }";
}

TEST_CASE("PluginTest passes what is so") {
  PluginTest test(wrong_plugin);
  CHECK(test.rewrites("HastyLoopToMap", copying("loop", "y[i]"), copying("map", "y[i]")));
  CHECK(test.refuses("LoopToMap", copying("loop", "x[i + 1]"), "cannot apply"));
  CHECK(test.status() == 0);
}

TEST_CASE("PluginTest fails what is not") {
  PluginTest test(wrong_plugin);
  const std::string shift = copying("loop", "x[i + 1]");
  CHECK_FALSE(test.rewrites("LoopToMap", copying("loop", "y[i]"), copying("map", "-y[i]")));
  // The text is as expected, but the expectation is wrong.
  CHECK_FALSE(test.rewrites("HastyLoopToMap", shift, copying("map", "x[i + 1]")));
  CHECK_FALSE(test.refuses("HastyLoopToMap", shift, ""));
  CHECK_FALSE(test.refuses("LoopToMap", shift, "another reason"));
  CHECK_FALSE(test.refuses("NoSuchStep", shift, ""));
  CHECK(test.status() == 1);
  CHECK_FALSE(PluginTest("absent.so").refuses("LoopToMap", shift, ""));
}

}  // namespace
