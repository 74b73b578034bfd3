// OpenBLAS, loaded when it is first needed. It has threads of its own only during a Use that asks.
//
// Each call that is under way needs one of its buffers, of 128 MiB of address space each. If
// OpenBLAS cannot map one it tries again for ever, and if its table of them is full it ends the
// process. So calls take turns at as many buffers as are sure to be had.

#pragma once

#include <semaphore.h>

#include <shared_mutex>

namespace triode::runtime {

class OpenBlas {
 public:
  /// Null if it is absent. Throws std::bad_alloc if there is no room for one buffer.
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

  /// Lasts for one call, within a Use. Making it waits for a buffer.
  class Turn {
   public:
    Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();
  };

 private:
  OpenBlas();
  int most_threads() const;
  int map_buffers(int count) const;
  void reset_locks();
  void set_threads(int threads) const;
  void* address(const char* name) const;

  static const int watches_forks_;

  void* handle_ = nullptr;
  bool threaded_ = false;
  /// Under a limit on address space, it cannot be trusted to start threads.
  bool is_cramped_ = false;
  int buffers_ = 0;
  mutable sem_t free_buffers_{};
  mutable std::shared_mutex users_;
};

}  // namespace triode::runtime
