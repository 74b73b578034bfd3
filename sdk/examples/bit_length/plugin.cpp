// A scalar function, which fuses with the arithmetic around it on every backend.

#include <bit>

#include <triode/plugin/functions.hpp>
#include <triode/plugin/scalar_function.hpp>

namespace {
using namespace triode;

struct BitLength {
  static constexpr auto name = "bit_length";
  static constexpr auto help = "The number of binary digits of a u64";
  static constexpr int cost = 2;

  static std::optional<DType> type(std::span<const DType> operands) {
    if (operands.size() == 1 && operands[0] == DType::u64) return DType::i64;
    return std::nullopt;
  }

  static Scalar evaluate(std::span<const Scalar> x) {
    return Scalar::of(std::int64_t{64} -
                      std::countl_zero(static_cast<std::uint64_t>(x[0].integer)));
  }

  static std::string spelling(std::string_view language) {
    if (language == "C++") return "return x0 == 0 ? 0 : 64 - __builtin_clzl(x0);";
    return language == "CUDA C++" ? "return 64 - __clzll(x0);" : "";
  }
};

Value bit_length(Tracer& t, std::span<const Value> arguments) {
  const auto* given = arguments[0].as<Array>();
  if (given == nullptr || given->dtype() != DType::u64)
    t.refuse("words.bit_length takes an array of uint64, not {}", arguments[0]);
  return t.defer(DType::i64, given->shape(), given->order(), [words = *given](const Index& index) {
    return Expr(scalar_function<BitLength>, {words.at(index)});
  });
}

struct Words final : Functions {
  static constexpr auto name = "words";
  static constexpr auto help = "The functions of the module words";

  std::optional<Definition> find(const std::string& qualified_name) const override {
    if (qualified_name == "words.bit_length") return Native{"words", bit_length};
    return std::nullopt;
  }
};

TRIODE_PLUGIN(BitLength)
TRIODE_PLUGIN(Words)

}  // namespace
