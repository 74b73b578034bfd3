// The modules ctypes and cffi, as far as they serve to call C functions.

#include <triode/plugin/functions.hpp>

namespace {
using namespace triode;

constexpr const char* ctypes_source =
#include "ctypes.inc"
    ;
constexpr const char* cffi_source =
#include "cffi.inc"
    ;
constexpr const char* host_source_of_ctypes =
#include "host_ctypes.inc"
    ;
constexpr const char* host_source_of_cffi =
#include "host_cffi.inc"
    ;

struct CTypes final : Functions {
  static constexpr auto name = "ctypes";
  static constexpr auto help = "Calls of C functions that ctypes has loaded";

  std::optional<Definition> find(const std::string&) const override { return std::nullopt; }
  std::vector<Source> sources() const override { return {{name, ctypes_source, true}}; }
  std::string_view host_source() const override { return host_source_of_ctypes; }
};

struct ArrayAsC final : Functions {
  static constexpr auto name = "numpy.ndarray.ctypes";
  static constexpr auto help = "The attribute `ctypes` of an array";

  std::optional<Definition> find(const std::string& wanted) const override {
    if (wanted != "numpy.ndarray.ctypes.get") return std::nullopt;
    return Value(Builtin{"ctypes._ArrayInterface"});
  }
};

struct Cffi final : Functions {
  static constexpr auto name = "_cffi_backend";
  static constexpr auto help = "Calls of C functions that cffi has loaded";

  std::optional<Definition> find(const std::string&) const override { return std::nullopt; }
  std::vector<Source> sources() const override { return {{name, cffi_source, true}}; }
  std::string_view host_source() const override { return host_source_of_cffi; }
};

TRIODE_PLUGIN(CTypes)
TRIODE_PLUGIN(ArrayAsC)
TRIODE_PLUGIN(Cffi)

}  // namespace
