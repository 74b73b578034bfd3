// Extensions that are no steps, each wrong in a way that `triode plugins check` must find.

#include <triode/plugin/executor.hpp>
#include <triode/plugin/format.hpp>
#include <triode/plugin/scalar_function.hpp>
#include <triode/plugin/strategy.hpp>
#include <triode/support/files.hpp>

namespace {
using namespace triode;

struct Halves {
  static constexpr auto name = "halves";
  static constexpr auto help = "Its spelling is not its value";
  static constexpr int cost = 1;

  static std::optional<DType> type(std::span<const DType> operands) {
    return operands.size() == 1 && operands[0] == DType::f64 ? std::optional(DType::f64)
                                                             : std::nullopt;
  }
  static Scalar evaluate(std::span<const Scalar> x) { return Scalar::of(x[0].real / 2); }
  static std::string spelling(std::string_view) { return "return x0 / 3;"; }
};

struct Steep : Halves {
  static constexpr auto name = "steep";
  static constexpr auto help = "Its derivative is too large";

  static std::string spelling(std::string_view) { return "return x0 / 2;"; }
  static std::optional<Expr> derivative(const Expr&, std::size_t) {
    return Expr::number(1, DType::f64);
  }
};

struct Forgetful final : Strategy {
  static constexpr auto name = "forgetful";
  static constexpr auto help = "It does not tell of its steps";

  Recipe optimize(Program& program, const Registry& registry,
                  const Observer& observer) const override {
    registry.get<Strategy>("auto").optimize(program, registry, observer);
    return {};
  }
};

struct Lossy final : Format {
  static constexpr auto name = "lossy";
  static constexpr auto help = "It loses the last operation";

  Specialisation read(const ReadRequest& request, const Registry&) const override {
    return {parse(read_source(request.path))};
  }
  std::string write(const Program& given, const Registry&) const override {
    Program program = given;
    program.body = program.body.without(static_cast<int>(program.body.ops().size()) - 1);
    return print(program);
  }
};

struct Idle final : Executor {
  static constexpr auto name = "idle";
  static constexpr auto help = "It reports success, and runs nothing";

  int run(const Job&, const Settings&, std::stop_token) const override {
    return 0;
  }  // NOLINT(performance-unnecessary-value-param)
};

TRIODE_PLUGIN(Halves)
TRIODE_PLUGIN(Steep)
TRIODE_PLUGIN(Forgetful)
TRIODE_PLUGIN(Lossy)
TRIODE_PLUGIN(Idle)

}  // namespace
