// Vector casts, storage, failures, results and threads, on the runtime's interface.

#ifndef TRIODE_HOST
#define TRIODE_HOST
#define TRIODE_HOT [[gnu::always_inline]] inline
#if defined(__AVX512F__)
#define TRIODE_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define TRIODE_VECTOR_BYTES 32
#else
#define TRIODE_VECTOR_BYTES 16
#endif
namespace triode::kernel {

/// cast(), for a vector loop. AVX2 cannot convert between floats and 64-bit integers, so the two
/// halves go through the low bits of doubles.
template <class To, class From>
TRIODE_HOT To wide_cast(From a) {
#if defined(__AVX2__) && !defined(__AVX512DQ__)
  constexpr u64 low = 0xffffffff;
  if constexpr (is_same<To, c128>) {
    return {wide_cast<f64>(a), 0};
  } else if constexpr (is_same<To, f64>) {
    const f64 high = __builtin_bit_cast(f64, (u64(a) >> 32U) ^ 0x4530000080000000U);
    return (high - 0x1.00000801p84) + __builtin_bit_cast(f64, (u64(a) & low) | 0x4330000000000000U);
  } else {
    const f64 whole = trunc<f64>(a), high = floor(whole * 0x1p-32);
    const u64 bits = __builtin_bit_cast(u64, high + 0x1.8p52) << 32U |
                     (__builtin_bit_cast(u64, whole - high * 0x1p32 + 0x1p52) & low);
    return libm::fabs(whole) < 0x1p63 ? i64(bits) : -__INT64_MAX__ - 1;
  }
#else
  return cast<To>(a);
#endif
}

/// floor_div(), for a vector loop. No vector divides integers, so doubles estimate the quotient,
/// and then that of the small remainder.
TRIODE_HOT i64 wide_floor_div(i64 a, i64 b) {
#ifdef __AVX512DQ__
  if (__builtin_constant_p(b) && b > 1 && b <= __INT_MAX__) {
    const i64 most = i64(f64(a) * (1 / f64(b)));
    return (b & (b - 1)) == 0 ? shift_down(a, b)
                              : most + i64(floor((f64(a - most * b) + 0.5) * (1 / f64(b))));
  }
  const f64 divisor = b == 0 ? inf : f64(b), estimate = f64(a) / divisor;
  const i64 most = i64(estimate < 0x1p63 ? estimate : -0x1p63);
  const i64 whole = most + i64(f64(a - most * b) / divisor), rest = a - whole * b;
  return whole + (rest == 0 ? 0 : b == 0 ? 0 : (rest ^ b) >> 63);
#else
  return floor_div(a, b);
#endif
}

TRIODE_HOT i64 wide_mod(i64 a, i64 b) {
#ifdef __AVX512DQ__
  if (!is_known_power_of_two(b)) return b == 0 ? 0 : a - wide_floor_div(a, b) * b;
#endif
  return mod(a, b);
}

/// The floor of a / b, for whole numbers with digits to spare. Half a unit keeps the quotient clear
/// of whole numbers, so it may come from a reciprocal, which is computed once if b stays the same.
template <class F>
TRIODE_HOT F whole_quotient(F a, F b) {
  return floor((a + copysign(F(0.5), b)) * (1 / (b == 0 ? F(inf) : b)));
}

/// floor_div() in a vector loop, for integers of up to 32 bits.
template <class T>
TRIODE_HOT T narrow_floor_div(T a, T b) {
  if (__builtin_constant_p(b)) return floor_div(a, b);
  if constexpr (sizeof(T) < 4) {
    return T(i32(whole_quotient<f32>(a, b)));
  } else {
    const f64 quotient = whole_quotient<f64>(a, b);
    return T(i32(quotient < 0x1p31 ? quotient : quotient - 0x1p32));
  }
}

template <class T>
TRIODE_HOT T narrow_mod(T a, T b) {
  if (__builtin_constant_p(b)) return mod(a, b);
  return b == 0 ? 0 : T(u32(a) - u32(narrow_floor_div(a, b)) * u32(b));
}

// g++ calls the runtime's vector forms of these, which branch where a loop in vectors could not.
#if defined(__AVX2__) && defined(__FMA__) && !defined(__clang__)
#define TRIODE_VECTOR_FORMS
[[gnu::const, gnu::simd("notinbranch")]] f64 wide_fmod(f64, f64) noexcept __asm__("triode_fmod");
#else
TRIODE_HOT f64 wide_fmod(f64 a, f64 b) { return libm::fmod(a, b); }
#endif

#if defined(TRIODE_VECTOR_FORMS) && defined(TRIODE_RUNTIME_HAS_POW)
[[gnu::const, gnu::simd("notinbranch")]] f64 any_pow(f64, f64) noexcept __asm__("triode_pow");
[[gnu::const, gnu::simd("notinbranch")]] f32 any_pow(f32, f32) noexcept __asm__("triode_powf");
#else
template <class T>
TRIODE_HOT T any_pow(T a, T b) {
  return pow(a, b);
}
#endif

/// mod() of floats, without a branch.
template <class T>
TRIODE_HOT T wide_float_mod(T a, T b) {
  const T rest = T(wide_fmod(a, b));
  return rest == 0 ? copysign(rest, b) : (rest < 0 ? -b : b) < 0 ? rest + b : rest;
}

/// A counted hold on allocated storage.
class Storage {
 public:
  Storage() = default;
  explicit Storage(void* data) : data_(data) {}
  Storage(const Storage& other) : data_(other.data_) { triode_retain(data_); }
  Storage& operator=(Storage other) {
    swap(other);
    return *this;
  }
  ~Storage() { release(); }

  void swap(Storage& other) {
    void* const own = data_;
    data_ = other.data_, other.data_ = own;
  }
  void release() {
    if (data_ != nullptr) triode_release(data_);
    data_ = nullptr;
  }
  void* get() const { return data_; }

 private:
  void* data_ = nullptr;
};

template <class T, class... Extents>
[[gnu::noinline, gnu::malloc]] T* allocate(Extents... extents) {
  i64 bytes = sizeof(T);
  const bool empty = (false || ... || (extents <= 0));
  const bool overflow = (false || ... || __builtin_mul_overflow(bytes, extents, &bytes));
  return static_cast<T*>(triode_allocate(empty ? 0 : overflow ? -1 : bytes));
}

/// Storage that lies on the stack if it is small enough.
template <class T>
class Scratch {
 public:
  template <class... Extents>
  TRIODE_HOT T* take(Extents... extents) {
    if ((f64(extents) * ...) <= capacity) return small_;
    large_ = allocate<T>(extents...);
    return large_;
  }
  void release() {
    if (large_ != nullptr) triode_release(large_);
    large_ = nullptr;
  }
  ~Scratch() { release(); }

 private:
  static constexpr i64 capacity = 2048 / sizeof(T);
  alignas(64) T small_[capacity];
  T* large_ = nullptr;
};

/// A value together with what it points to.
template <class T, int rank>
struct Array {
  int dtype;
  T* data;
  i64 shape[rank + 1];
  i64 strides[rank + 1];
  void* storage;
  bool device = false;

  triode_value value() const { return {dtype, rank, data, shape, strides, storage, device}; }
};

template <class T>
struct Scalar {
  int dtype;
  T data;

  triode_value value() const { return {dtype, 0, &data, nullptr, nullptr, nullptr}; }
};

template <class Value>
void result(triode_call* call, int kind, const Value& item) {
  const triode_value value = item.value();
  call->result(call, kind, 0, &value);
}

/// Kept out of line, as allocate() is, because the host compiler is slow on a long function.
template <class... Arrays>
[[gnu::noinline]] const triode_failure* routine(triode_routine* function, const char* text,
                                                const Arrays&... arrays) {
  const triode_value operands[] = {arrays.value()..., {}};
  return function(text, sizeof...(arrays), operands);
}

/// Reports the first failure of a call. The caller then returns, as does each of its callers.
template <class... Values>
[[gnu::cold, gnu::noinline]] void fail(triode_call* call, const triode_failure& failure,
                                       Values... items) {
  const triode_value values[] = {items.value()..., {}};
  if (__atomic_exchange_n(&call->failed, 1, __ATOMIC_RELAXED) == 0)
    call->fail(call, &failure, sizeof...(items), values);
}

TRIODE_HOT int interrupt_flag(triode_call* call) {
  return *static_cast<const volatile int*>(call->interrupt);
}

/// If so, the call has failed.
TRIODE_HOT bool interrupted(triode_call* call) {
  if ((interrupt_flag(call) & ~TRIODE_PAUSE) == 0) [[likely]]
    return false;
  fail(call, {"KeyboardInterrupt", "the call was interrupted", "", 0, 0, 0});
  return true;
}

/// It is not marked cold, because g++ may then take the rest of the loop for cold, and not
/// vectorise it.
[[gnu::noinline]] inline bool stops_after_pause(triode_call* call) {
  if (interrupt_flag(call) == TRIODE_PAUSE) triode_pause();
  return interrupted(call);
}

/// As interrupted(), where the caller may also look at the arguments.
TRIODE_HOT bool safepoint(triode_call* call) {
  if (interrupt_flag(call) == 0) [[likely]]
    return false;
  return stops_after_pause(call);
}

/// Work is counted in additions. Less than this takes less time than handing it over does.
constexpr f64 grain = TRIODE_GRAIN;

using Task = triode_task*;

/// Runs the task of a map on parts of one range or two, each given by its ends and a step.
TRIODE_HOT void parallel(Task task, const void* operands, f64 work, bool even, i64 begin, i64 end,
                         i64 step, i64 inner_begin = 0, i64 inner_end = 1, i64 inner_step = 1) {
  if (work < grain) return task(operands, begin, end, inner_begin, inner_end);
  triode_share_map(task, operands, work / grain, even, begin, end, step, inner_begin, inner_end,
                   inner_step);
}

[[maybe_unused]] constexpr i64 most_chunks = TRIODE_MOST_CHUNKS;

/// Runs the task of a reduction on each of its chunks, and returns their number.
TRIODE_HOT i64 in_chunks(Task task, const void* operands, f64 work, bool even, i64 begin, i64 end,
                         i64 most, i64 tree_lanes) {
  if (work < grain) return task(operands, begin, end, 0, 0), 1;
  return triode_share_reduction(task, operands, work / grain, even, begin, end, most, tree_lanes);
}

/// Covers a range of at least `width` points with blocks of that many. The last overlaps the one
/// before it, and so does the second if that aligns the stores of a long range.
template <i64 width>
class Blocks {
 public:
  /// The present block's first point, and how many of its points an earlier one had.
  i64 first = 0, repeated = 0;

  template <class T>
  TRIODE_HOT Blocks(i64 begin, i64 end, const T* stored)
      : done_(begin),
        next_(begin),
        end_(end),
        shift_(end - begin < 16 * width ? 0 : i64(u64(stored) % TRIODE_VECTOR_BYTES / sizeof(T))) {}

  TRIODE_HOT bool next() {
    if (done_ == end_) return false;
    first = next_ < end_ - width ? next_ : end_ - width;
    repeated = done_ - first;
    done_ = first + width;
    next_ += width - shift_;
    shift_ = 0;
    return true;
  }

 private:
  i64 done_, next_, end_, shift_;
};

/// Under its own name the compiler would put a string instruction in its place, which is slower.
void* copy_bytes(void* to, const void* from, u64 bytes) noexcept __asm__("memmove");

/// Stores whole vectors, past the caches if it is told to. Other threads see them once it has gone.
class Streams {
 public:
  TRIODE_HOT explicit Streams(bool past_caches) : must_be_clear_(past_caches ? 63 : ~u64(0)) {}

  TRIODE_HOT bool are_on() const { return must_be_clear_ == 63; }

  template <class T>
  TRIODE_HOT void store(T* to, const T (&vector)[64 / sizeof(T)]) const {
    typedef long long Part __attribute__((vector_size(TRIODE_VECTOR_BYTES), may_alias, aligned(1)));
    const Part* from = reinterpret_cast<const Part*>(vector);
    for (int k = 0; k < 64 / TRIODE_VECTOR_BYTES; ++k) {
      Part& part = reinterpret_cast<Part*>(to)[k];
#ifdef __AVX2__
      if ((u64(to) & must_be_clear_) == 0) [[unlikely]] {
        asm volatile("vmovntdq %1, %0" : "=m"(part) : "v"(from[k]));
        continue;
      }
#endif
      part = from[k];
    }
  }

  TRIODE_HOT ~Streams() {
#ifdef __AVX2__
    if (are_on()) __builtin_ia32_sfence();
#endif
  }

 private:
  /// The bits of an address that keep a store from passing by.
  u64 must_be_clear_;
};

// How lanes are combined, as numbers or as vectors of them.
// clang-format off
namespace combining {
#define TRIODE_COMBINING(name, ...) \
  struct name { template <class V> TRIODE_HOT static void into(V& a, const V& b) { a = __VA_ARGS__; } };
TRIODE_COMBINING(add, a + b)     TRIODE_COMBINING(mul, a * b)
TRIODE_COMBINING(bit_and, a & b) TRIODE_COMBINING(bit_or, a | b) TRIODE_COMBINING(bit_xor, a ^ b)
TRIODE_COMBINING(min, a != a ? a : a < b ? a : b)  TRIODE_COMBINING(max, a != a ? a : a > b ? a : b)
TRIODE_COMBINING(fmin, b != b ? a : a < b ? a : b) TRIODE_COMBINING(fmax, b != b ? a : a > b ? a : b)
}  // namespace combining
// clang-format on

/// Combines the lanes of a vector accumulator, half with half. Explicit vectors take g++ a fraction
/// of the time that it needs to find them in loops.
template <int count, class How, class T>
TRIODE_HOT T fold(T* lanes) {
  constexpr int half = count / 2;
  if constexpr (half == 0) {
    return lanes[0];
  } else if constexpr (is_complex<T> || half == 1) {
    for (int k = 0; k < half; ++k) How::into(lanes[k], lanes[k + half]);
    return fold<half, How>(lanes);
  } else {
    constexpr int width =
        half * sizeof(T) <= TRIODE_VECTOR_BYTES ? half : TRIODE_VECTOR_BYTES / sizeof(T);
    typedef T Vector __attribute__((vector_size(width * sizeof(T))));
    auto* vectors = reinterpret_cast<Vector*>(lanes);
    for (int k = 0; k < half / width; ++k) {
      auto a = vectors[k];
      How::into(a, decltype(a)(vectors[k + half / width]));
      vectors[k] = a;
    }
    return fold<half, How>(lanes);
  }
}

}  // namespace triode::kernel
#endif
