// A way round the compressing store of AVX-512, which AMD's Zen 4 runs in microcode. Highway 1.0.3
// uses it for keys of 32 bits, and then takes seven times as long as with AVX2.

#pragma once

#include <hwy/highway.h>

#include <cstdint>
#include <span>

#if defined(__x86_64__) && HWY_MAJOR == 1 && HWY_MINOR == 0 && HWY_PATCH == 3
#define TRIODE_SORTS_WITH_AVX2
#endif

namespace triode::runtime::sorting {

void sort_with_avx2(std::span<std::uint32_t> keys);

}  // namespace triode::runtime::sorting
