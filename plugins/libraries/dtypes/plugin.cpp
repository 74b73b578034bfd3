// Structured arrays, datetime64 and timedelta64. Their rules are written in Python, under python/.

#include <triode/plugin/element_type.hpp>
#include <triode/plugin/functions.hpp>

namespace {
using namespace triode;

constexpr const char* compiled_source =
#include "compiled.inc"
    ;
constexpr const char* host_source_text =
#include "host.inc"
    ;

struct Rules : Functions {
  static constexpr auto name = "dtypes";
  static constexpr auto help = "The rules of structured arrays, datetime64 and timedelta64";

  std::optional<Definition> find(const std::string& wanted) const override {
    if (wanted == "numpy.datetime64") return Value(Builtin{"dtypes.datetime64"});
    if (wanted == "numpy.timedelta64") return Value(Builtin{"dtypes.timedelta64"});
    return std::nullopt;
  }
  std::vector<Source> sources() const override { return {{name, compiled_source}}; }
  std::string_view host_source() const override { return host_source_text; }
};

/// A host source is asked about objects once a module of its name has been imported.
struct DTypeObjects final : Rules {
  static constexpr auto name = "numpy.dtypes";
};

struct DateConstructor final : Rules {
  static constexpr auto name = "numpy.datetime64";
};

struct DurationConstructor final : Rules {
  static constexpr auto name = "numpy.timedelta64";
};

struct Records final : ElementType {
  static constexpr auto name = "void";
  static constexpr auto help = "The records of a structured array";

  DType storage() const override { return DType::u8; }
  std::string rules() const override { return "dtypes.Records"; }
};

struct Dates final : ElementType {
  static constexpr auto name = "datetime64";
  static constexpr auto help = "A number of ticks since 1970";

  DType storage() const override { return DType::i64; }
  std::string rules() const override { return "dtypes.Dates"; }
};

struct Durations final : ElementType {
  static constexpr auto name = "timedelta64";
  static constexpr auto help = "A number of ticks";

  DType storage() const override { return DType::i64; }
  std::string rules() const override { return "dtypes.Durations"; }
};

TRIODE_PLUGIN(Rules)
TRIODE_PLUGIN(DTypeObjects)
TRIODE_PLUGIN(DateConstructor)
TRIODE_PLUGIN(DurationConstructor)
TRIODE_PLUGIN(Records)
TRIODE_PLUGIN(Dates)
TRIODE_PLUGIN(Durations)

}  // namespace
