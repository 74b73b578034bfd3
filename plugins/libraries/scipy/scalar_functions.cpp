#include "scalar_functions.hpp"

#include <triode/plugin/scalar_function.hpp>

#include "routines/special.hpp"

namespace triode::scipy {
namespace {

#define TRIODE_TEXT(...) #__VA_ARGS__
#define TRIODE_EXPANDED_TEXT(...) TRIODE_TEXT(__VA_ARGS__)

template <class Function, auto compute, std::size_t count>
struct InLibrary {
  static constexpr auto help = "SciPy's special function, on the host";
  static constexpr int cost = 100;

  static std::optional<DType> type(std::span<const DType> operands) {
    const bool suit = operands.size() == count && std::ranges::count(operands, DType::f64) == count;
    return suit ? std::optional(DType::f64) : std::nullopt;
  }

  static Scalar evaluate(std::span<const Scalar> x) {
    return [&]<std::size_t... k>(std::index_sequence<k...>) {
      return Scalar::of(compute(x[k].real...));
    }
    (std::make_index_sequence<count>());
  }

  static std::string spelling(std::string_view language) {
    if (language != "C++") return "";
    const std::vector types(count, std::string("f64"));
    const std::string operands = std::string("x0, x1, x2").substr(0, 4 * count - 2);
    return format(
        "[[gnu::const, {}]] f64 triode_{}({}) noexcept __asm__(\"triode_{}\");\nreturn "
        "triode_{}({});",
        TRIODE_EXPANDED_TEXT(TRIODE_WITH_VECTOR_FORMS), Function::name, join(types), Function::name,
        Function::name, operands);
  }

  static constexpr auto derivative = special_derivative;

  static void* library() { return reinterpret_cast<void*>(compute); }
};

#define TRIODE_REGISTER(function, count)                                                        \
  struct special_##function : InLibrary<special_##function, triode_special_##function, count> { \
    static constexpr auto name = "special_" #function;                                          \
  };                                                                                            \
  TRIODE_PLUGIN(special_##function)
TRIODE_SPECIAL_FUNCTIONS(TRIODE_REGISTER)

#define TRIODE_LIST(function, count) {#function, &scalar_function<special_##function>},
const std::map<std::string, const ScalarFunction*> by_name{TRIODE_SPECIAL_FUNCTIONS(TRIODE_LIST)};

}  // namespace

const ScalarFunction& special_function(const std::string& name) { return *by_name.at(name); }

Native scalar_call() {
  return {"name, *operands", [](Tracer& t, std::span<const Value> a) -> Value {
            std::vector<Expr> operands;
            for (const Value& x : *a[1].items())
              operands.push_back(x.as<Number>()->expr.cast(DType::f64));
            return Number{t.hold(Expr(special_function(*a[0].as<std::string>()), operands))};
          }};
}

}  // namespace triode::scipy
