// CUDA's built-ins for g++, so that a kernel's source compiles unchanged for the host.
// The stand-in for the driver includes the first part, and puts the whole before each module.

#ifndef STANDIN_DEVICE_H
#define STANDIN_DEVICE_H

struct StandinSides {
  unsigned x, y, z;
};

/// The running thread's position, and its ways to wait for others.
struct StandinThread {
  StandinSides thread, block, block_size, grid_size;
  /// Whether any thread of the block gave true.
  bool (*block_barrier)(bool vote);
  /// The word that each lane of the warp gave.
  const unsigned* (*warp_barrier)(unsigned mask, unsigned word);
  void (*pause)();
  void (*trap)();
  void (*note_atomic)(const void* at);
};

struct StandinKernel {
  const char* symbol;
  void (*run)(void** arguments);
  int count;
  unsigned sizes[512];
  bool pointers[512];
};

#ifdef __CUDACC__
extern "C" {
StandinThread* standin_thread;
}

#define threadIdx (standin_thread->thread)
#define blockIdx (standin_thread->block)
#define blockDim (standin_thread->block_size)
#define gridDim (standin_thread->grid_size)
#define warpSize 32
#define __host__
#define __device__
#define __global__
#define __constant__
#define __noinline__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
// Blocks take turns on one thread, whose storage is poisoned between them.
#define __shared__ thread_local

// clang-format off
using size_t = decltype(sizeof 0);
struct alignas(8) float2 { float x, y; };
struct alignas(16) double2 { double x, y; };
struct alignas(16) float4 { float x, y, z, w; };

#define STANDIN_1(name) extern "C" double name(double) noexcept; extern "C" float name##f(float) noexcept;
#define STANDIN_2(name) extern "C" double name(double, double) noexcept; extern "C" float name##f(float, float) noexcept;
STANDIN_1(exp) STANDIN_1(exp2) STANDIN_1(expm1) STANDIN_1(log) STANDIN_1(log2) STANDIN_1(log10)
STANDIN_1(log1p) STANDIN_1(sin) STANDIN_1(cos) STANDIN_1(tan) STANDIN_1(asin) STANDIN_1(acos)
STANDIN_1(atan) STANDIN_1(sinh) STANDIN_1(cosh) STANDIN_1(tanh) STANDIN_1(asinh) STANDIN_1(acosh)
STANDIN_1(atanh) STANDIN_1(cbrt) STANDIN_1(erf) STANDIN_1(erfc) STANDIN_1(sqrt) STANDIN_1(floor)
STANDIN_1(ceil) STANDIN_1(trunc) STANDIN_1(rint) STANDIN_1(tgamma) STANDIN_1(lgamma) STANDIN_1(fabs)
STANDIN_2(atan2) STANDIN_2(hypot) STANDIN_2(copysign) STANDIN_2(nextafter) STANDIN_2(pow) STANDIN_2(fmod)
extern "C" double fma(double, double, double) noexcept;
extern "C" float fmaf(float, float, float) noexcept;

inline void __syncthreads() { standin_thread->block_barrier(false); }
inline int __syncthreads_or(int vote) { return standin_thread->block_barrier(vote != 0); }
inline void __syncwarp(unsigned mask = ~0U) { standin_thread->warp_barrier(mask, 0); }
inline int __clz(int word) { return word == 0 ? 32 : __builtin_clz(word); }
inline void __threadfence() {}
inline void __nanosleep(unsigned) { standin_thread->pause(); }
inline void __trap() { standin_thread->trap(); }

template <class T> T atomicAdd(T* at, T value) { standin_thread->note_atomic(at); const T old = *at; *at = old + value; return old; }
template <class T> T atomicCAS(T* at, T expected, T value) { const T old = *at; if (old == expected) *at = value; return old; }
inline unsigned atomicInc(unsigned* at, unsigned most) { const unsigned old = *at; *at = old >= most ? 0 : old + 1; return old; }
// clang-format on

inline int __any_sync(unsigned mask, int vote) {
  const unsigned* votes = standin_thread->warp_barrier(mask, vote != 0);
  for (int lane = 0; lane < 32; ++lane)
    if ((mask >> lane & 1) != 0 && votes[lane] == 1) return 1;
  return 0;
}

inline unsigned __shfl_sync(unsigned mask, unsigned word, int source, int width = 32) {
  const unsigned lane = ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % 32;
  return standin_thread->warp_barrier(mask, word)[(lane & -width) | (source & (width - 1))];
}

template <class T>
constexpr bool standin_is_pointer = false;
template <class T>
constexpr bool standin_is_pointer<T*> = true;

template <unsigned long... k>
struct StandinPositions {
  template <class... Ts>
  static void call(void (*kernel)(Ts...), void** arguments) {
    kernel(*static_cast<Ts*>(arguments[k])...);
  }
};

template <auto kernel, class... Ts>
StandinKernel standin_describe(const char* symbol, void (*)(Ts...)) {
  const auto run = [](void** arguments) {
    StandinPositions<__integer_pack(sizeof...(Ts))...>::call(kernel, arguments);
  };
  return {symbol, run, sizeof...(Ts), {sizeof(Ts)...}, {standin_is_pointer<Ts>...}};
}
#endif
#endif
