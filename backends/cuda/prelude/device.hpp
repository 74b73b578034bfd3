// What kernels are made of: positions, teams of threads, reductions, atomics and failures.

#ifndef TRIODE_DEVICE
#define TRIODE_DEVICE __device__ __forceinline__
namespace triode::kernel {

using Context = triode_gpu_context;

/// The type of a subscript. The runtime asks for 32 bits while every buffer is under 2 GiB.
#ifdef TRIODE_NARROW
using ix = i32;
#else
using ix = i64;
#endif

// Where a thread starts along each axis of the grid, and how far it strides.
TRIODE_DEVICE i64 first_x() { return i64(blockIdx.x) * blockDim.x + threadIdx.x; }
TRIODE_DEVICE i64 first_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
TRIODE_DEVICE i64 first_z() { return blockIdx.z * blockDim.z + threadIdx.z; }
TRIODE_DEVICE i64 step_x() { return i64(gridDim.x) * blockDim.x; }
TRIODE_DEVICE i64 step_y() { return gridDim.y * blockDim.y; }
TRIODE_DEVICE i64 step_z() { return gridDim.z * blockDim.z; }
TRIODE_DEVICE i64 thread_number() {
  return (first_z() * step_y() + first_y()) * step_x() + first_x();
}
TRIODE_DEVICE i64 thread_count() { return step_z() * step_y() * step_x(); }

/// A few points of a thread's share, which it takes together. Their distances from the first have
/// 32 bits, since a device needs several instructions for each sum or comparison of 64.
class Batch {
 public:
  TRIODE_DEVICE Batch(i64 first, i64 end, i64 step)
      : first_(first), left_(u64(end - first) >> 32U != 0 ? ~0U : u32(end - first)), step_(step) {}

  TRIODE_DEVICE bool has(int slot) const { return slot == 0 || slot * step_ < left_; }
  TRIODE_DEVICE i64 operator[](int slot) const { return first_ + slot * step_; }

 private:
  i64 first_;
  u32 left_, step_;
};

/// Takes the fastest index off a flattened one.
TRIODE_DEVICE i64 peel(i64& flat, i64 extent) {
  const i64 rest = (flat | extent) >> 32 == 0 ? u32(flat) / u32(extent) : flat / extent;
  const i64 index = flat - rest * extent;
  flat = rest;
  return index;
}

/// One thread's temporary. Neighbouring threads' elements alternate, so that accesses coalesce.
template <class T>
struct Interleaved {
  T* slab;

  TRIODE_DEVICE T& operator[](i64 k) const { return slab[k * thread_count() + thread_number()]; }
};

/// A team's temporary of `bytes`, where the block's teams each have `before` bytes of others.
template <class T>
TRIODE_DEVICE T* in_shared(char* shared, i64 before, i64 bytes) {
  return reinterpret_cast<T*>(shared + before * blockDim.y + bytes * threadIdx.y);
}

/// A value as the 32-bit words that shuffles move.
template <class T>
union Words {
  static constexpr int count = (sizeof(T) + 3) / 4;
  u32 words[count];
  T value;

  template <class Word>
  TRIODE_DEVICE static T make(Word word) {
    Words made;
    for (int k = 0; k < count; ++k) made.words[k] = word(k);
    return made.value;
  }
  TRIODE_DEVICE static Words of(T value) {
    Words made{};
    made.value = value;
    return made;
  }
};

// Other blocks' cells go around this processor's cache, which is not coherent with theirs.
template <class T>
TRIODE_DEVICE void publish(volatile triode_gpu_cell& cell, T value) {
  for (int k = 0; k < Words<T>::count; ++k) cell.words[k] = Words<T>::of(value).words[k];
}
template <class T>
TRIODE_DEVICE T fetch(const volatile triode_gpu_cell& cell) {
  return Words<T>::make([&](int k) { return cell.words[k]; });
}

/// By level, the sums of first subtrees that wait for their second.
template <class T>
using Pending = T[32];

/// Takes the next of `count` values, a power of two, into a balanced tree. For the last it gives
/// the root.
template <class T, class Combine>
TRIODE_DEVICE T fold(Pending<T>& pending, u32 position, u32 count, T value, Combine combine) {
  int level = 0;
#pragma unroll 1
  for (; (position >> level & 1U) != 0; ++level) value = combine(pending[level], value);
  if (position + 1 < count) pending[level] = value;
  return value;
}

/// Threads that work on one point: a part of a warp, or a whole block. All of them make each call,
/// and all get the same answer.
class Team {
 public:
  /// A block has blockDim.y teams of blockDim.x threads, a power of two.
  TRIODE_DEVICE Team() : rank_(threadIdx.x), size_(blockDim.x) {}
  TRIODE_DEVICE static Team block() {
    Team all;
    all.rank_ = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    all.size_ = blockDim.x * blockDim.y * blockDim.z;
    return all;
  }

  TRIODE_DEVICE i64 number() const { return i64(blockIdx.x) * blockDim.y + threadIdx.y; }
  TRIODE_DEVICE i64 count() const { return i64(gridDim.x) * blockDim.y; }
  TRIODE_DEVICE int rank() const { return rank_; }
  TRIODE_DEVICE int size() const { return size_; }
  TRIODE_DEVICE bool leads() const { return rank_ == 0; }

  TRIODE_DEVICE void sync() const { size_ > 32 ? __syncthreads() : __syncwarp(mask()); }
  TRIODE_DEVICE bool any(bool mine) const {
    return size_ > 32 ? __syncthreads_or(mine) : __any_sync(mask(), mine);
  }

  /// As a balanced tree in which neighbours are siblings, which pairwise sums rely on.
  template <class T, class Combine>
  TRIODE_DEVICE T reduce(T value, Combine combine) const {
    value = across(1, width(), value, combine);
    if (size_ > 32)
      value = across(1, size_ / 32, gather(value, 0)[lane() & (size_ / 32 - 1)], combine);
    // Lanes may differ in the sign of a zero, so the first speaks for all.
    return from(0, value);
  }

  /// `total` combined with the values of this thread and those before it. `total` gains them all.
  template <class T, class Combine>
  TRIODE_DEVICE T scan(T& total, T value, Combine combine) const {
    for (int gap = 1; gap < width(); gap *= 2) {
      const T earlier = from(max(lane() - gap, 0), value);
      if (lane() >= gap) value = combine(earlier, value);
    }
    T before = total;
    if (size_ <= 32) {
      total = combine(total, from(size_ - 1, value));
    } else {
      const T* warps = gather(value, 31);
      for (int warp = 0; warp < size_ / 32; ++warp) {
        if (warp == rank_ / 32) before = total;
        total = combine(total, warps[warp]);
      }
    }
    return combine(before, value);
  }

  // Within a warp.
  TRIODE_DEVICE int width() const { return min(size_, 32); }
  TRIODE_DEVICE int lane() const { return rank_ & 31; }

  template <class T>
  TRIODE_DEVICE T from(int source, T value) const {
    const auto mine = Words<T>::of(value);
    return Words<T>::make(
        [&](int k) { return __shfl_sync(mask(), mine.words[k], source, width()); });
  }

  /// Each run of `gap` lanes has one value. This gives each run of `span` lanes their combination.
  template <class T, class Combine>
  TRIODE_DEVICE T across(int gap, int span, T value, Combine combine) const {
#pragma unroll 1
    for (; gap < span; gap *= 2) value = combine(value, from(lane() ^ gap, value));
    return value;
  }

 private:
  TRIODE_DEVICE u32 mask() const {
    return size_ >= 32 ? ~0U : ((1U << size_) - 1) << (threadIdx.y * size_ % 32);
  }

  /// The value of one lane of each warp.
  template <class T>
  TRIODE_DEVICE const T* gather(T value, int speaker) const {
    __shared__ T warps[32];
    __syncthreads();
    if (lane() == speaker) warps[rank_ / 32] = value;
    __syncthreads();
    return warps;
  }

  int rank_, size_;
};

/// A reduction over a whole grid, as a balanced tree over its threads. Each block offers
/// its part of each total, and whichever finishes last collects them.
class Totals {
 public:
  TRIODE_DEVICE explicit Totals(Context* context) : context_(context) {}

  template <class T, class Combine>
  TRIODE_DEVICE void offer(int slot, T part, Combine combine) const {
    part = block_.reduce(part, combine);
    const u32 number = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    if (leads()) publish(context_->partials[slot][number], part);
  }

  TRIODE_DEVICE bool is_last() const {
    __threadfence();
    const bool last =
        leads() && atomicInc(&context_->finished_blocks, blocks() - 1) == blocks() - 1;
    __threadfence();
    return __syncthreads_or(last);
  }

  template <class T, class Combine>
  TRIODE_DEVICE T collect(int slot, T identity, Combine combine) const {
    u32 each = 1;
    while (each * block_.size() < blocks()) each *= 2;
    Pending<T> pending;
    T total = identity;
#pragma unroll 1
    for (u32 k = 0, block = block_.rank() * each; k < each; ++k, ++block) {
      const T part = block < blocks() ? fetch<T>(context_->partials[slot][block]) : identity;
      total = fold(pending, k, each, part, combine);
    }
    return block_.reduce(total, combine);
  }

  TRIODE_DEVICE bool leads() const { return block_.leads(); }

 private:
  TRIODE_DEVICE static u32 blocks() { return gridDim.x * gridDim.y * gridDim.z; }

  Context* context_;
  Team block_ = Team::block();
};

/// Every thread of a cooperative launch, as one team.
class Grid {
 public:
  TRIODE_DEVICE explicit Grid(Context* context) : context_(context) {}

  TRIODE_DEVICE i64 number() const { return 0; }
  TRIODE_DEVICE i64 count() const { return 1; }
  TRIODE_DEVICE i64 rank() const { return first_x(); }
  TRIODE_DEVICE i64 size() const { return step_x(); }
  TRIODE_DEVICE bool leads() const { return rank() == 0; }

  TRIODE_DEVICE void sync() const {
    __syncthreads();
    if (threadIdx.x == 0) {
      volatile u32& passed = context_->barriers_passed;
      const u32 before = passed;
      __threadfence();
      if (atomicInc(&context_->waiting_blocks, gridDim.x - 1) == gridDim.x - 1) {
        __threadfence();
        passed = before + 1;
      }
      while (passed == before) __nanosleep(20);
      __threadfence();
    }
    __syncthreads();
  }

  template <class T, class Combine>
  TRIODE_DEVICE T reduce(T value, T identity, Combine combine) const {
    const Totals totals(context_);
    totals.offer(0, value, combine);
    sync();
    value = totals.collect(0, identity, combine);
    sync();
    return value;
  }

 private:
  Context* context_;
};

template <bool wide>
struct AtomicWord {
  using type = u32;
};
template <>
struct AtomicWord<true> {
  using type = unsigned long long;
};

/// An element that is narrower than a word is changed within its word.
template <class T, class Combine>
TRIODE_DEVICE void atomically(T& target, T value, Combine combine) {
  using Word = typename AtomicWord<sizeof(T) == 8>::type;
  const u64 address = reinterpret_cast<u64>(&target);
  Word* const word = reinterpret_cast<Word*>(address - address % sizeof(Word));
  const int shift = 8 * int(address % sizeof(Word));
  const Word field = ~Word(0) >> 8 * (sizeof(Word) - sizeof(T)) << shift;
  union {
    Word bits;
    T element;
  } part;
  for (Word seen = *word, expected;;) {
    part.bits = (expected = seen) >> shift;
    part.element = combine(part.element, value);
    const Word wanted = (expected & ~field) | (part.bits << shift & field);
    if ((seen = atomicCAS(word, expected, wanted)) == expected) return;
  }
}

template <class T>
TRIODE_DEVICE void atomic_add(T& target, T value) {
  if constexpr (is_complex<T>) {
    atomic_add(target.re, value.re), atomic_add(target.im, value.im);
  } else if constexpr (is_float<T> || sizeof(T) == 4) {
    atomicAdd(&target, value);
  } else if constexpr (sizeof(T) == 8) {
    atomicAdd(reinterpret_cast<unsigned long long*>(&target), (unsigned long long)value);
  } else {
    atomically(target, value, [](T a, T b) { return add(a, b); });
  }
}

/// A block's own copy of a histogram in shared memory, where atomics are far cheaper. If the bins
/// do not fit, it adds to the histogram itself. Every thread of the block must make and flush it.
template <class T>
class Tally {
 public:
  static constexpr int capacity = 16384 / sizeof(T);

  TRIODE_DEVICE Tally(T* totals, i64 size, T* bins)
      : totals_(totals), bins_(bins), size_(size <= capacity ? size : 0) {
    for (int k = first(); k < size_; k += step()) bins_[k] = nothing();
    __syncthreads();
  }

  TRIODE_DEVICE void add(i64 bin, T value) const {
    size_ > 0 ? atomic_add(bins_[bin], value) : atomic_add(totals_[bin], value);
  }

  TRIODE_DEVICE void flush() const {
    __syncthreads();
    for (int k = first(); k < size_; k += step())
      if (bins_[k] != 0 || (is_float<T> && !signbit(f64(bins_[k]))))
        atomic_add(totals_[k], bins_[k]);
  }

 private:
  TRIODE_DEVICE static T nothing() { return is_float<T> ? T(-0.0) : T(0); }
  TRIODE_DEVICE static int first() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  TRIODE_DEVICE static int step() { return blockDim.x * blockDim.y * blockDim.z; }

  T *totals_, *bins_;
  int size_;
};

/// Records a failed check, unless another has failed. The host raises it when it next looks.
template <class... Values>
__device__ __noinline__ void report(Context* context, int check, Values... values) {
  if (atomicCAS(&context->failed, 0, check + 1) != 0) return;
  triode_gpu_cell* next = context->values;
  (publish(*next++, values), ...);
  (void)next;
}

/// Whether a kernel should not start, since it may rely on a check that failed. A block is of one
/// mind, although another block may be failing just now.
TRIODE_DEVICE bool has_failed(const Context* context) {
  return __syncthreads_or(static_cast<const volatile int&>(context->failed));
}

}  // namespace triode::kernel
#endif
