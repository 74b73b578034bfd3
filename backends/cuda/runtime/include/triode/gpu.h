// The CUDA runtime's C interface: all that generated host code calls, beside runtime.h.
//
// Work is queued in order, and is complete when its call is closed. A function that returns 0 or
// null has reported its failure through the call, and the program must then return.

#ifndef TRIODE_GPU_H
#define TRIODE_GPU_H

#ifndef TRIODE_RUNTIME_H
#include <triode/runtime.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
// NOLINTBEGIN(modernize-*): this header is C.

// What a check in a kernel raises, and the element type of each value in its message.
typedef struct {
  triode_failure failure;
  int count;
  int dtypes[8];
} triode_gpu_check;

typedef struct {
  const char* name;
  void* (*function)(void);  // Where nvcc has built it: gives its CUfunction.
} triode_gpu_kernel;

typedef struct {
  const triode_gpu_kernel* kernels;  // Ends with a null name.
  const triode_gpu_check* checks;
  void* modules;  // The runtime's, where nvcc has not built the kernels.
} triode_gpu_program;

typedef struct {
  unsigned grid[3], block[3];
  short cooperative;  // The runtime then shrinks the grid to what can be resident at once.
  unsigned short shared_bytes;
} triode_gpu_shape;

// The call to use in place of `outer`, until it is closed.
triode_call* triode_gpu_open(triode_call* outer, const triode_gpu_program* program);
void triode_gpu_close(triode_call* call);

int triode_gpu_processors(triode_call* call);
// The device memory that kernels share; see triode_gpu_context.
void* triode_gpu_context_of(triode_call* call);
// Counted storage for triode_release, or null, with no failure reported, if there is no memory.
void* triode_gpu_allocate(triode_call* call, triode_int bytes, void** data);
// Says that kernels will reach so many bytes of an argument.
void triode_gpu_reach(triode_call* call, triode_int bytes);

int triode_gpu_launch(triode_call* call, int kernel, int may_fail, const triode_gpu_shape* shape,
                      int count, const void* const* arguments, const int* sizes);
// Waits for any kernel that may fail, and reports it if it has.
int triode_gpu_settle(triode_call* call);

// A routine on the device: "transfer", an exchange, or one that calls cuBLAS, cuSOLVER or cuFFT.
// `where` gives the position of a failure.
int triode_gpu_routine(triode_call* call, const triode_failure* where, const char* name,
                       const char* text, int count, const triode_value* operands);

// Between these, launches are gathered and replayed as CUDA graphs, cut where an iteration starts.
void triode_gpu_begin_loop(triode_call* call);
int triode_gpu_iterate(triode_call* call);
void triode_gpu_end_loop(triode_call* call);
// Hands the driver what has been gathered so far.
int triode_gpu_flush(triode_call* call);

// NOLINTEND(modernize-*)
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
