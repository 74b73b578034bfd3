// This file alone is compiled for AVX2, so that is the target for which Highway's text is taken.

#include "avx2.hpp"

#ifdef TRIODE_SORTS_WITH_AVX2

#include <hwy/contrib/sort/traits-inl.h>
#include <hwy/contrib/sort/vqsort-inl.h>

namespace triode::runtime::sorting {

void sort_with_avx2(std::span<std::uint32_t> keys) {
  using namespace hwy::N_AVX2;
  using Key = std::uint32_t;
  const detail::SharedTraits<detail::TraitsLane<detail::OrderAscending<Key>>> ascending;
  // With vectors of a fixed size it has a buffer of its own.
  Sort(SortTag<Key>(), ascending, keys.data(), keys.size(), static_cast<Key*>(nullptr));
}

}  // namespace triode::runtime::sorting

#endif
