// A format. A .poly file lists the coefficients of a polynomial, the highest first, and stands for
// the program that evaluates it at each element of an array.

#include <sstream>

#include <triode/ir/graph_builder.hpp>
#include <triode/plugin/format.hpp>
#include <triode/support/files.hpp>

namespace {
using namespace triode;

struct Polynomial final : Format {
  static constexpr auto name = "poly";
  static constexpr auto help = "The coefficients of a polynomial";

  Specialisation read(const ReadRequest& request, const Registry&) const override {
    const std::shared_ptr<const SourceFile> source = read_source(request.path);
    GraphBuilder g({source, 1, 1, 0});
    const Sym n = g.index("N");
    const auto x = g.argument("x", DType::f64, {n});
    const auto y = g.temporary("y", DType::f64, {n});
    g.map("i", n, [&](const Sym& i) {
      std::istringstream words(source->text);
      Expr value = Expr::number(0, DType::f64);
      for (double coefficient = 0; words >> coefficient;) value = value * x(i) + coefficient;
      if (!words.eof()) fail("'{}' holds something that is not a number", request.path);
      g.assign(y(i), value);
    });
    g.return_({y});
    return {g.program("polynomial")};
  }
};

TRIODE_PLUGIN(Polynomial)

}  // namespace
