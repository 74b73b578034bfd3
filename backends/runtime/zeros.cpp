// Zeroes a dense array in the process's own anonymous memory.
//
// Whatever is not in memory is handed back to the system instead, which then supplies zeros on the
// first touch, and on the node of the thread that touches it.

#include <sys/mman.h>

#include <cstdint>
#include <cstring>

#include <triode/runtime.hpp>

namespace triode::runtime {
namespace {

/// A multiple of any size of page.
constexpr std::uintptr_t piece = 2 << 20;

/// A page that has been swapped out is not in memory either, and still holds its data.
bool drop_if_absent(char* start) {
  unsigned char is_resident = 1;
  return ::mincore(start, 1, &is_resident) == 0 && (is_resident & 1U) == 0 &&
         ::madvise(start, piece, MADV_DONTNEED) == 0;
}

void clear(char* begin, char* end) {
  while (begin < end) {
    const auto length = std::min<std::uintptr_t>(
        end - begin, piece - reinterpret_cast<std::uintptr_t>(begin) % piece);
    if (length < piece || !drop_if_absent(begin)) std::memset(begin, 0, length);
    begin += length;
  }
}

void zeros(std::string_view, Operands operands) {
  constexpr int widths[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 8, 16, 2};
  constexpr Int line = 64;
  const Int bytes = stack_size(operands[0], 0) * widths[operands[0].dtype];
  auto* data = static_cast<char*>(const_cast<void*>(operands[0].data));
  const auto some = [&](Int begin, Int end) {
    clear(data + begin * line, data + std::min(end * line, bytes));
  };
  share_out((bytes + line - 1) / line, double(bytes) / 4, some, true);
}

}  // namespace

TRIODE_ROUTINE(triode_zeros, zeros)

}  // namespace triode::runtime
