// A compiled program, loaded and called through the runtime's C interface.

#pragma once

#include <triode/runtime.h>
#include <triode/plugin/backend.hpp>

namespace triode::host {

class Library : public Executable {
 public:
  /// Throws Error if it cannot be loaded.
  Library(const std::string& path, int threads);

  bool run(std::span<const Argument> arguments, std::vector<Result>& results) const override;

 protected:
  void* symbol(const char* name) const;

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
  decltype(&triode_main) main_;
  int threads_;
};

}  // namespace triode::host
