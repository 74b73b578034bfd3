// NumPy's functions. The basic ones build IR; the rest, under python/, are written in terms of
// those and compiled as a user's helpers are.

#include <array>

#include "numpy.hpp"

namespace triode::numpy {
namespace {

constexpr std::string_view python_source =
#include "numpy.inc"
    ;

/// Methods that are the function of the same name, and those whose arguments differ from it.
constexpr std::array same_as_function{
    "all",     "any",      "argmax",   "argmin", "clip",  "conj",    "conjugate",
    "cumprod", "cumsum",   "diagonal", "dot",    "max",   "mean",    "min",
    "nonzero", "prod",     "ravel",    "repeat", "round", "squeeze", "std",
    "sum",     "swapaxes", "take",     "trace",  "var"};
constexpr std::array own_methods{"copy", "fill", "flatten", "reshape", "transpose"};

class NumPy final : public Functions {
 public:
  static constexpr auto name = "numpy";
  static constexpr auto help = "NumPy's functions, and the methods and subscripts of its arrays";

  NumPy() {
    for (const auto define : {define_types, define_ufuncs, define_indexing, define_creation,
                              define_shapes, define_reductions, define_products})
      define(table_);
    for (const std::string method : same_as_function)
      table_["ndarray." + method] = Value(Builtin{"numpy." + method});
    for (const std::string method : own_methods)
      table_["ndarray." + method] = Value(Builtin{"numpy._method_" + method});
  }

  std::optional<Definition> find(const std::string& qualified_name) const override {
    if (!qualified_name.starts_with("numpy.")) return std::nullopt;
    const auto found = table_.find(std::string_view(qualified_name).substr(6));
    return found == table_.end() ? std::nullopt : std::optional(found->second);
  }

  std::vector<Source> sources() const override { return {{"numpy", python_source}}; }

 private:
  Table table_;
};

TRIODE_PLUGIN(NumPy)

}  // namespace
}  // namespace triode::numpy
