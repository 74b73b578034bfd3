// Long copies between the device and ordinary host memory.
//
// The driver would pass them through a pinned buffer of its own, on one thread. Here the host's
// threads fill one pinned buffer while the other is on its way.

#pragma once

#include <triode/cuda.hpp>

namespace triode::cuda::detail {

/// As copy() without a stream.
void copy_staged(void* to, const void* from, std::size_t bytes, Direction direction);

}  // namespace triode::cuda::detail
