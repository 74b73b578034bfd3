// A routine: zlib.adler32 in compiled code, as a call of the function in routine.cpp.

#include <triode/runtime.h>
#include <triode/plugin/functions.hpp>
#include <triode/plugin/routine.hpp>

extern "C" triode_routine checksum_adler32;

namespace {
using namespace triode;

Value adler32(Tracer& t, std::span<const Value> arguments) {
  const auto* data = arguments[0].as<Array>();
  if (data == nullptr || data->rank() != 1 || data->dtype() != DType::u8)
    t.refuse("zlib.adler32 compiles for a 1-d array of uint8, not for {}", arguments[0]);
  const Window bytes = t.store(*data).window();
  const Memlet sum{t.temporary(DType::i64)};
  t.emit(Call{Call::foreign, {bytes}, {Window{{}, sum}}, {{"routine", "adler32"}}});
  return Number{Expr(sum), true};
}

struct Zlib final : Functions {
  static constexpr auto name = "zlib";
  static constexpr auto help = "The function zlib.adler32";

  std::optional<Definition> find(const std::string& qualified_name) const override {
    if (qualified_name == "zlib.adler32") return Native{"data", adler32};
    return std::nullopt;
  }
};

TRIODE_PLUGIN(Zlib)
TRIODE_PLUGIN_ROUTINE("adler32", checksum_adler32, "The Adler-32 checksum of a vector of bytes")

}  // namespace
