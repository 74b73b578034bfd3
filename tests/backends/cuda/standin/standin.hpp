// A stand-in for NVIDIA's driver and libraries, which runs kernels on the host beneath Triode's
// real host code. It checks their logic. It says nothing of speed, or of the memory model.
//
// Work is queued, and runs only when something waits for it. Device memory starts as poison, has
// red zones, and cannot be touched by the host. Launches are held to a real device's limits.

#pragma once

#include <cuda.h>

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "device.h"

/// What the tests read and set, through ctypes.
extern "C" struct StandinState {
  long launches;  ///< Kernels that were run, in graphs too.
  long graph_launches;
  long library_calls;
  long bytes_to_device;
  long bytes_to_host;
  long copies;
  long pageable_bytes;  ///< Of those, the ones that were not in pinned memory on the host.
  long graphs_built;
  long global_atomics;  ///< Additions, outside shared memory.
  long widest_grid;     ///< In blocks.
  long allocations;     ///< Those that are live, as are the next two.
  long allocated_bytes;
  long handles;
  long messages;  ///< NCCL's sends and receives.
  long device;    ///< The one in use, of the number in STANDIN_DEVICES.
  long faults;    ///< Misuses that a real device might not have reported.
  long memory_limit;
  /// What each call of a library needs to find free, beside the memory that it is given.
  long library_bytes;
  /// Counts down with each call that may fail, and the one that brings it to zero does.
  long calls_until_failure;
  /// If positive, modules are loaded without the barrier of this number, counting from 1.
  long dropped_barrier;
  /// If positive, the copy that brings `copies` to this number moves nothing.
  long dropped_copy;
} standin_state;

namespace standin {

/// Ends a cubin or PTX from the stand-in for NVRTC, after the options and the source.
inline constexpr std::string_view source_mark = "\nstandin source\n";
inline constexpr unsigned char poison = 0xff;

/// Every entry point holds it.
std::unique_lock<std::recursive_mutex> enter();
/// Whether the calling thread has made the context current.
bool has_context();
/// The status for a call that may fail: a kernel's earlier fault, or one that a test has asked for.
CUresult admit();
CUresult fault(CUresult status, const std::string& what);

/// Whether a library finds the memory that it needs for itself.
bool has_library_room();

void enqueue(std::function<void()> work);
/// Runs what is queued, and gives the status of the context.
CUresult drain();
/// From within queued work. The error is reported once, by the next call that waits.
void fail_later(CUresult status, const std::string& what);

/// Lets the host reach device memory while it lives.
struct Access {
  Access();
  Access(const Access&) = delete;
  ~Access();
};

/// Whether the bytes lie within one allocation, or one variable of a module.
bool is_on_device(const void* start, std::size_t bytes);
/// Whether it is, was or could be a device address.
bool is_in_arena(const void* address);
bool is_pinned(const void* start);
void declare_variable(const void* start, std::size_t bytes);

struct Launch {
  const StandinKernel* kernel;
  /// Poisons the module's shared memory.
  std::function<void()> begin_block;
  StandinSides grid, block;
  bool cooperative;
  std::vector<std::string> arguments;
};

StandinThread& running_thread();
void run(Launch launch);

}  // namespace standin
