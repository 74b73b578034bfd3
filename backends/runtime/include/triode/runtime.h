// The runtime's C interface: all that generated code calls, and how that code is called.
// It includes nothing, so that compiling a program takes a fraction of a second.

#ifndef TRIODE_RUNTIME_H
#define TRIODE_RUNTIME_H

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
// NOLINTBEGIN(modernize-*): this header is C.

typedef __INT64_TYPE__ triode_int;

// An array or a scalar. Element types are numbered bool, int8 to int64, uint8 to uint64, float32,
// float64, complex64, complex128, float16. Strides count elements.
typedef struct {
  int dtype;
  int rank;
  const void* data;
  const triode_int* shape;
  const triode_int* strides;
  void* storage;  // From triode_allocate, or null if the data lies elsewhere.
  int device;     // Whether the data lies in a GPU's memory.
} triode_value;

typedef struct {
  void* data;
  const triode_int* shape;
  const triode_int* strides;
} triode_argument;

typedef struct {
  const char* exception;
  const char* message;  // With a {} for each value and, if there is one, other braces doubled.
  const char* file;
  int line, column, length;
} triode_failure;

// One call of a program. What the callbacks receive lasts only until they return; retain the
// storage to keep an array. `fail` is called at most once, on any thread.
typedef struct triode_call {
  void (*result)(struct triode_call*, int kind, int length, const triode_value*);
  void (*fail)(struct triode_call*, const triode_failure*, int count, const triode_value*);
  int failed;
  const int* interrupt;  // From triode_interrupt().
} triode_call;

// Exported by a compiled program. Returns 0, having done nothing, if the arguments do not fit.
int triode_main(triode_call* call, const triode_argument* arguments);

// Counted storage, aligned to 64 bytes and recycled when released. Null if there is no memory.
__attribute__((malloc)) void* triode_allocate(triode_int bytes);
void triode_retain(void* storage);
void triode_release(void* storage);
// Counted storage that stands for something else. Its last release calls `dispose`.
void* triode_adopt(void* object, void (*dispose)(void*));

// Calls `body` on ranges that together make up [0, count). Even work is dealt out in equal,
// repeatable shares, which keeps data in each core's cache; uneven work is balanced as it goes.
void triode_parallel(triode_int count, int even, void (*body)(const void*, triode_int, triode_int),
                     const void* closure);

// What generated code makes of a nest: a function over part of its range. That of a map takes the
// ends of two ranges. That of a reduction takes the ends of one, and the number of its chunk.
typedef void triode_task(const void* operands, triode_int, triode_int, triode_int, triode_int);

// `grains` is the work, in units of the least that may be worth sharing. A range is cut only at
// multiples of its step.
void triode_share_map(triode_task* task, const void* operands, double grains, int even,
                      triode_int begin, triode_int end, triode_int step, triode_int inner_begin,
                      triode_int inner_end, triode_int inner_step);
// Returns the number of chunks, which depends on the sizes alone and is at most `most`. They are
// equal parts if `tree_lanes` is 0, and otherwise subtrees of a pairwise sum with so many lanes.
triode_int triode_share_reduction(triode_task* task, const void* operands, double grains, int even,
                                  triode_int begin, triode_int end, triode_int most,
                                  triode_int tree_lanes);

// The C library's fmod. On x86-64 it has vector forms too, which need AVX2 and FMA.
double triode_fmod(double a, double b);

// NumPy's pairwise sum of at least eight contiguous floats or complex numbers.
void triode_sum(int dtype, const void* terms, triode_int count, void* total);

// Whether this thread's last shared work has only just ended.
int triode_is_warm(void);

// For the programs that this thread calls. 0 means triode_processors(). Until it is set, the
// variable TRIODE_THREADS or else OMP_NUM_THREADS decides.
void triode_set_threads(int threads);
int triode_threads(void);

// What the process may use, given its affinity and its control groups. Memory is in bytes.
int triode_processors(void);
triode_int triode_memory(void);
// The processors' worth of time that its control groups allow it, or else those of the machine.
int triode_processor_quota(void);

// Whether this thread has too little of its stack left for another call of a function.
int triode_stack_is_low(void);

// The programs that this thread calls fail with KeyboardInterrupt soon after `*flag` stops being 0.
// A signal handler or another thread sets it, atomically. Null, the default, means never, and
// triode_interrupt() then gives a flag that stays 0.
void triode_set_interrupt(const int* flag);
const int* triode_interrupt(void);

// This one bit of the flag stops nothing. It has a program call triode_pause() at its next
// safepoint, where the arguments are as they were between two iterations of a loop. That calls this
// thread's `serve`, if it has one, which clears the bit and may set another.
#define TRIODE_PAUSE (-__INT_MAX__ - 1)
void triode_set_pause(void (*serve)(void));
void triode_pause(void);
// Sets the bit within 40 ms, for the last flag that was given. The flag must never be destroyed.
void triode_pause_soon(int* flag);

// A routine, which a program calls on the inputs and then the outputs of a library node. It returns
// null, or what to raise, which lasts until this thread's next call.
typedef const triode_failure* triode_routine(const char* text, int count,
                                             const triode_value* operands);

// The routines whose names start with "mesh.", by which ranks exchange data, go through this to
// `serve`.
const triode_failure* triode_collective(const char* name, const char* text, int count,
                                        const triode_value* operands);
void triode_set_collectives(const triode_failure* (*serve)(const char* name, const char* text,
                                                           int count,
                                                           const triode_value* operands));

// Serves this thread's routine "probe", by which a profiled program says where it has got to.
void triode_set_probe(void (*probe)(const char* text));

// Serves the routine "host", by which a program calls the application that has compiled it.
void triode_set_host(triode_routine* serve);

// Where the whole process's programs print. `write` takes UTF-8, and `write_array` shows an array
// as str() or repr() would. They return 0 on failure. Null, the default, means standard output.
typedef struct {
  int (*write)(const char* text, triode_int size, int flush);
  int (*write_array)(const triode_value* array, int repr);
} triode_printer;
void triode_set_printer(const triode_printer* printer);

// How OpenBLAS describes itself, or null if it is absent.
const char* triode_blas(void);
// An address within that library, or null.
void* triode_blas_address(void);

// Calls `body` with the address of a Fortran routine of BLAS or LAPACK, such as "dgetrf_", which it
// may call on this thread. Returns 0, having done nothing, if there is no such routine to be had.
int triode_with_lapack(const char* name, void (*body)(void (*routine)(void), void* closure),
                       void* closure);

// NOLINTEND(modernize-*)
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
