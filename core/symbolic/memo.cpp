#include "memo.hpp"

namespace triode::detail {

Sym remembered(SymFunction function, const Sym& a, const Sym& b) {
  struct Entry {
    SymFunction function = nullptr;
    Sym a, b, result;
  };
  constexpr unsigned bits = 9;
  thread_local std::vector<Entry> table(1U << bits);

  const std::uint64_t key = a.hash() + 3 * b.hash() + reinterpret_cast<std::uintptr_t>(function);
  Entry& entry = table[key * 0x9e3779b97f4a7c15ULL >> (64 - bits)];
  if (entry.function != function || entry.a != a || entry.b != b)
    entry = Entry{function, a, b, function(a, b)};
  return entry.result;
}

}  // namespace triode::detail
