// OpenBLAS, loaded when it is first needed and kept from starting threads of its own.

#pragma once

namespace triode::runtime {

class OpenBlas {
 public:
  /// Null if it is absent.
  static const OpenBlas* get();

  /// Whether calls use their own threads, because someone else in the process set it up so.
  bool threaded() const { return threaded_; }

  /// Null if there is no such routine.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address(name));
  }

 private:
  OpenBlas();
  void* address(const char* name) const;

  void* handle_ = nullptr;
  bool threaded_ = false;
};

}  // namespace triode::runtime
