// The plugin's run-time library, which compiled programs link.

#include <cstdint>

#include <triode/runtime.hpp>

namespace {
using namespace triode::runtime;

void adler32(std::string_view, Operands operands) {
  const Lane<const std::uint8_t> bytes(operands[0], 0);
  std::int64_t low = 1;
  std::int64_t high = 0;
  for (Int k = 0; k < bytes.size; ++k) {
    low = (low + bytes[k]) % 65521;
    high = (high + low) % 65521;
  }
  *stack_item<std::int64_t>(operands[1], 0, 0) = high * 65536 + low;
}

}  // namespace

TRIODE_ROUTINE(checksum_adler32, adler32)
