#include <triode/testing.hpp>

int main(int argc, char** argv) {
  triode::PluginTest test(argc > 1 ? argv[1] : "reciprocal.so");

  const char* before = R"(
    program quarter(N: index, x: f64[N]) {
      map (i in 0:N) { x[i] = x[i] / 4.0 }
    })";
  const char* after = R"(
    program quarter(N: index, x: f64[N]) {
      map (i in 0:N) { x[i] = x[i] * 0.25 }
    })";
  test.rewrites("Reciprocal", before, after);
  test.refuses("Reciprocal", "program third(x: f64) { x = x / 3.0 }", "matches nothing");

  return test.status();
}
