// The kernels of a compiled program.

#pragma once

#include <triode/gpu.h>

#include <array>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <triode/support/settings.hpp>

namespace triode::cuda::detail {

class Image;

class [[gnu::visibility("default")]] Kernels {
 public:
  /// Leaves the usual variant in the cache.
  static void build(const std::string& source, bool strict, const Settings& settings);
  /// Gives a program that has just been loaded its kernels. They stay for as long as the process.
  static void attach(triode_gpu_program & program, const std::string& source, bool strict,
                     const Settings& settings);

  /// A CUfunction. The variant with 64-bit subscripts is compiled when it is first needed.
  static void* find(const triode_gpu_program& program, int kernel, bool wide);

 private:
  struct Variant {
    std::once_flag loaded;
    std::shared_ptr<Image> image;
    std::vector<void*> functions;
  };

  const Variant& variant(const triode_gpu_program& program, bool wide);

  std::string source_;
  bool strict_ = false;
  Settings settings_;
  std::array<Variant, 2> variants_;
};

}  // namespace triode::cuda::detail
