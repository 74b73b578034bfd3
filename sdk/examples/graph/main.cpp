// Builds a graph in C++, optimises it and runs it on the application's own memory.

#include <cstdio>

#include <triode/ir/graph_builder.hpp>
#include <triode/triode.hpp>

namespace {
using namespace triode;

/// The sum of the squares of a vector's differences, written naively.
Program roughness() {
  GraphBuilder g;
  const Sym n = g.index("N");
  const auto x = g.argument("x", DType::f64, {n});
  g.require(n >= 1);
  const auto step = g.temporary("step", DType::f64, {n - 1});
  const auto total = g.temporary("total", DType::f64);
  g.loop("i", {1, n}, [&](const Sym& i) { g.assign(step(i - 1), x(i) - x(i - 1)); });
  g.assign(total(), 0.0);
  g.reduce("i", n - 1, [&](const Sym& i) { g.accumulate(total(), step(i) * step(i)); });
  g.return_({total});
  return g.program("roughness");
}

}  // namespace

int main() try {
  const Compiler compiler;
  Program program = roughness();
  const Recipe steps = compiler.optimize(program);
  std::printf("%s\n%s\n", print(steps).c_str(), print(program, Annotations::omit).c_str());

  const Kernel kernel = compiler.compile(program, {.strategy = ""});
  std::vector<double> x{1, 2, 4, 7, 11};
  const Tensor borrowed{.data = x.data(), .shape = {std::ssize(x)}, .strides = {1}};
  const std::vector<Result> results = kernel.call({{"x", borrowed}});
  std::printf("roughness = %g\n", *results.front().value.as<double>());
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
