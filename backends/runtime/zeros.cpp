// Zeroes a dense array in the process's own anonymous memory.
//
// Whatever is not in memory is handed back to the system instead, which then supplies zeros on the
// first touch, and on the node of the thread that touches it.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

#include <triode/runtime.hpp>

namespace triode::runtime {
namespace {

/// That of a huge page.
constexpr std::uintptr_t piece = 2 << 20;

/// Reading a page that is not in memory does not bring it there.
void clear_unless_zero(char* begin, char* end) {
  if (std::any_of(begin, end, [](char byte) { return byte != 0; })) std::fill(begin, end, 0);
}

/// It judges by the page in the middle. A page that has been swapped out is not in memory either,
/// and still holds its data.
bool drop_if_absent(char* begin, char* end) {
  static const auto page = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
  char* first = begin + -reinterpret_cast<std::uintptr_t>(begin) % page;
  char* last = end - reinterpret_cast<std::uintptr_t>(end) % page;
  unsigned char is_resident = 1;
  if (first >= last || ::mincore(first + (last - first) / page / 2 * page, 1, &is_resident) != 0 ||
      (is_resident & 1U) != 0 || ::madvise(first, last - first, MADV_DONTNEED) != 0)
    return false;
  clear_unless_zero(begin, first), clear_unless_zero(last, end);
  return true;
}

void clear(char* begin, char* end) {
  for (char* stop = nullptr; begin < end; begin = stop) {
    stop = begin + std::min<std::uintptr_t>(
                       end - begin, piece - reinterpret_cast<std::uintptr_t>(begin) % piece);
    if (!drop_if_absent(begin, stop)) std::memset(begin, 0, stop - begin);
  }
}

void zeros(std::string_view, Operands operands) {
  constexpr int widths[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 8, 16, 2};
  constexpr Int line = 64;
  const Int bytes = stack_size(operands[0], 0) * widths[operands[0].dtype];
  auto* data = static_cast<char*>(const_cast<void*>(operands[0].data));
  const bool is_large = bytes >= Int{2 * piece};
  if (is_large && drop_if_absent(data, data + bytes)) return;
  const auto some = [&](Int begin, Int end) {
    char *from = data + begin * line, *to = data + std::min(end * line, bytes);
    is_large ? clear(from, to) : void(std::memset(from, 0, to - from));
  };
  share_out((bytes + line - 1) / line, double(bytes) / 4, some, true);
}

}  // namespace

TRIODE_ROUTINE(triode_zeros, zeros)

}  // namespace triode::runtime
