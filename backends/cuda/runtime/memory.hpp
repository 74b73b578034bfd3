#pragma once

#include <cstddef>

namespace triode::cuda::detail {

/// What the pool really takes for a request. Blocks of one size are interchangeable.
std::size_t block_size(std::size_t bytes);

}  // namespace triode::cuda::detail
