// OpenBLAS, loaded when it is first needed. It has threads of its own only during a Use that asks.

#pragma once

#include <shared_mutex>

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

  /// Lasts as long as calls are being made. OpenBLAS has one thread count for the whole process, so
  /// several threads are granted only when nobody else is using it, and others then wait.
  class Use {
   public:
    explicit Use(const OpenBlas& blas, int threads = 1);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

    bool threaded() const { return alone_ || blas_.threaded_; }

   private:
    const OpenBlas& blas_;
    bool alone_;
  };

 private:
  OpenBlas();
  void set_threads(int threads) const;
  void* address(const char* name) const;

  void* handle_ = nullptr;
  bool threaded_ = false;
  mutable std::shared_mutex users_;
};

}  // namespace triode::runtime
