// For writing routines in C++: operands of any type and layout, threads, memory and failures.
//
// Operands are the inputs and then the outputs. A library node has checked their number, types and
// ranks. Leading axes make a stack of independent problems.

#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <new>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include <triode/runtime.h>

namespace triode::runtime {

using Int = triode_int;
using Operands = std::span<const triode_value>;

enum Type : int { b8, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, c64, c128 };

/// Thrown by a routine, for the program to raise.
struct Failure {
  const char* exception;
  std::string message;
};

/// Calls `function(text, operands)`, and returns what it throws as a routine does.
template <class Function>
const triode_failure* run_routine(Function function, const char* text, Operands operands) {
  thread_local std::string message;
  thread_local triode_failure failure;
  const char* exception = "RuntimeError";
  try {
    function(text, operands);
    return nullptr;
  } catch (Failure& raised) {
    exception = raised.exception, message = std::move(raised.message);
  } catch (const std::bad_alloc&) {
    return &(failure = {"MemoryError", "there is no memory", "", 0, 0, 0});
  } catch (const std::length_error&) {
    return &(failure = {"MemoryError", "there is no memory", "", 0, 0, 0});
  } catch (const std::exception& error) {
    message = error.what();
  }
  return &(failure = {exception, message.c_str(), "", 0, 0, 0});
}

/// Exports a `void function(std::string_view text, Operands)` as the C function `symbol`.
#define TRIODE_ROUTINE(symbol, function)                                                 \
  extern "C" [[gnu::visibility("default")]] const triode_failure* symbol(                \
      const char* text, int count, const triode_value* operands) {                       \
    return ::triode::runtime::run_routine(function, text, {operands, operands + count}); \
  }

/// The number of problems in a stack of those that have `rank` axes each.
inline Int stack_size(const triode_value& array, int rank) {
  Int size = 1;
  for (int axis = 0; axis < array.rank - rank; ++axis) size *= std::max<Int>(array.shape[axis], 0);
  return size;
}

/// Where the problem with this number, counted in row-major order, starts.
template <class T>
T* stack_item(const triode_value& array, int rank, Int number) {
  auto* start = static_cast<T*>(const_cast<void*>(array.data));
  for (int axis = array.rank - rank - 1; axis >= 0; number /= array.shape[axis--])
    start += number % array.shape[axis] * array.strides[axis];
  return start;
}

/// One row of a stack of rows.
template <class T>
struct Lane {
  T* data;
  Int size, stride;

  Lane(const triode_value& array, Int number)
      : data(stack_item<T>(array, 1, number)),
        size(std::max<Int>(array.shape[array.rank - 1], 0)),
        stride(array.strides[array.rank - 1]) {}
  T& operator[](Int k) const { return data[k * stride]; }
};

/// Calls `body` on ranges that make up [0, count), on several threads. Passes on what it throws.
inline void on_threads(Int count, bool even, const std::function<void(Int, Int)>& body) {
  struct Job {
    const std::function<void(Int, Int)>& body;
    mutable std::atomic<bool> failed{false};
    mutable std::exception_ptr error{};
  };
  const Job job{body};
  const auto part = [](const void* closure, Int begin, Int end) {
    const auto& shared = *static_cast<const Job*>(closure);
    try {
      shared.body(begin, end);
    } catch (...) {
      if (!shared.failed.exchange(true)) shared.error = std::current_exception();
    }
  };
  triode_parallel(count, even, part, &job);
  if (job.error) std::rethrow_exception(job.error);
}

/// The same, unless `work`, in additions, takes less time than waking a thread does.
template <class Body>
void share_out(Int count, double work, const Body& body, bool even = false) {
  constexpr double worth_a_thread = 1 << 16;
  if (count > 0) work < worth_a_thread ? body(0, count) : on_threads(count, even, body);
}

/// Uninitialised elements from the runtime's pool.
template <class T>
class Buffer {
 public:
  explicit Buffer(Int size) : data_(static_cast<T*>(triode_allocate(size * sizeof(T)))) {
    if (!data_) throw std::bad_alloc();
  }
  T* get() const { return data_.get(); }
  T& operator[](Int k) const { return get()[k]; }

 private:
  struct Release {
    void operator()(T* data) const { triode_release(data); }
  };
  std::unique_ptr<T, Release> data_;
};

}  // namespace triode::runtime
