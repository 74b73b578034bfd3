// The C++ that a written graph carries for what SDFGs lack. The reader knows its names.

#pragma once

namespace triode::sdfg {

/// How the code of a tasklet starts that sets a reference to new storage.
inline constexpr auto fresh_storage = "_out = triode::fresh<";

/// The attribute that stands in for "shape" where that is only a bound.
inline constexpr auto true_shape = "_meta_true_shape";

inline constexpr auto support_code = R"(#include <algorithm>
#include <list>
#include <memory>
#include <stdexcept>

namespace triode {

// Room for `count` elements, in a block that none of the `held` references points into.
template <class T, int site, class... Held>
T* fresh(long long count, const Held*... held) {
  static thread_local std::list<std::pair<std::unique_ptr<T[]>, long long>> blocks;
  auto block = std::find_if(blocks.begin(), blocks.end(), [&](const auto& other) {
    const void* begin = other.first.get();
    const void* end = other.first.get() + other.second;
    return (true && ... && (held < begin || held >= end));
  });
  if (block == blocks.end()) block = blocks.emplace(block);
  if (block->second <= count) *block = {std::unique_ptr<T[]>(new T[count + 1]), count + 1};
  return block->first.get();
}

struct Raised : std::runtime_error {
  template <class... Values>
  Raised(const char* message, Values...) : std::runtime_error(message) {}
};

}  // namespace triode
)";

}  // namespace triode::sdfg
