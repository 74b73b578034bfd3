// NumPy's functions. The basic ones build IR; the rest, under python/, are written in terms of
// those and compiled as a user's helpers are.

#include <array>

#include "float_errors.hpp"
#include "memory_order.hpp"

namespace triode::numpy {
namespace {

/// Methods that are the function of the same name, and those that differ from it.
constexpr std::array same_as_function{
    "all",     "any",    "argmax",   "argmin",   "argpartition", "argsort", "choose",
    "cumprod", "cumsum", "diagonal", "dot",      "max",          "mean",    "min",
    "nonzero", "prod",   "put",      "ravel",    "repeat",       "round",   "searchsorted",
    "squeeze", "std",    "sum",      "swapaxes", "take",         "trace",   "var"};
constexpr std::array own_methods{"clip",    "conj", "conjugate", "copy",      "fill", "flatten",
                                 "reshape", "sort", "tolist",    "transpose", "view"};

class NumPy final : public Functions {
 public:
  static constexpr auto name = "numpy";
  static constexpr auto help = "NumPy's functions, and the methods and subscripts of its arrays";

  NumPy() {
    for (const auto define :
         {define_types, define_ufuncs, define_indexing, define_creation, define_shapes,
          define_reductions, define_products, define_einsum, define_limits, define_primitives,
          define_memory_order, define_errstate, open_to_other_types})
      define(table_);
    for (const std::string method : same_as_function)
      table_["ndarray." + method] = Value(Builtin{"numpy." + method});
    for (const std::string method : own_methods)
      table_["ndarray." + method] = Value(Builtin{"numpy._method_" + method});
    table_["ndarray.flat.get"] = Value(Builtin{"numpy._flat"});
    table_["ndarray.flags.get"] = Value(Builtin{"numpy._Flags"});
    table_["ndarray.mT.get"] = Value(Builtin{"numpy.matrix_transpose"});
    // Defined in the library's Python, these would hide the built-ins there.
    table_["divmod"] = Value(Builtin{"numpy._divmod"});
    table_["round"] = Value(Builtin{"numpy.around"});
  }

  std::optional<Definition> find(const std::string& qualified_name) const override {
    if (!qualified_name.starts_with("numpy.")) return std::nullopt;
    const auto found = table_.find(std::string_view(qualified_name).substr(6));
    return found == table_.end() ? std::nullopt : std::optional(found->second);
  }

  std::vector<Source> sources() const override { return python_sources(); }

 private:
  Table table_;
};

TRIODE_PLUGIN(NumPy)

}  // namespace
}  // namespace triode::numpy
