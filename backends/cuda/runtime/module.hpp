// Loaded images, beneath both the user's modules and the runtime's own kernels.

#pragma once

#include "driver.hpp"

namespace triode::cuda::detail {

class Image {
 public:
  explicit Image(const std::string& bytes);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image();

  /// Null if there is no such kernel.
  CUfunction find(const std::string& symbol) const;
  CUmodule handle() const { return handle_; }

 private:
  CUmodule handle_ = nullptr;
};

using Sides = std::array<unsigned, 3>;

/// `name` is for the message of a failure.
void launch(CUfunction function, std::string_view name, const Sides& grid, const Sides& block,
            void** arguments, unsigned shared_bytes = 0, const Stream& stream = {});

}  // namespace triode::cuda::detail
