// NumPy's pairwise sums; core's ir/pairwise.hpp describes the tree.
//
// Generated code walks the tree down to runs that fit in the first-level cache. It computes a run's
// terms in an ordinary vector loop, and the rest of the tree is added here. Subtrees near the root
// go to different threads, so the result does not depend on their number.

#ifndef TRIODE_SUMS
#define TRIODE_SUMS
namespace triode::kernel::pairwise {

template <class T>
constexpr i64 lanes = is_complex<T> ? 4 : 8;

/// The length of the first of the two subtrees.
template <class T>
TRIODE_HOT i64 half(i64 count) {
  return i64(u64(count) / (2 * lanes<T>)) * lanes<T>;
}

/// Adds neighbours, then pairs of them, and so on. `count` is a power of two.
template <class T>
[[gnu::noinline]] T balanced(T* sums, i64 count) {
  for (; count > 1; count /= 2)
    for (i64 k = 0; k < count / 2; ++k) sums[k] = sums[2 * k] + sums[2 * k + 1];
  return sums[0];
}

template <class T>
TRIODE_HOT T leaf(const T* terms, i64 count) {
  using Part = decltype(abs(*terms));
  T sum = terms[0];
  i64 k = 1;
  if (count >= lanes<T>) {
    // Two vectors of four stay in registers on any processor.
    typedef Part Four __attribute__((vector_size(4 * sizeof(Part))));
    Four a, b, c, d;
    const auto* parts = reinterpret_cast<const Part*>(terms);
    __builtin_memcpy(&a, parts, sizeof a), __builtin_memcpy(&b, parts + 4, sizeof b);
    for (k = 1; k < count / lanes<T>; ++k, a += c, b += d)
      __builtin_memcpy(&c, parts + 8 * k, sizeof c),
          __builtin_memcpy(&d, parts + 8 * k + 4, sizeof d);
    k *= lanes<T>;
    if constexpr (is_complex<T>) {
      sum = {(a[0] + a[2]) + (b[0] + b[2]), (a[1] + a[3]) + (b[1] + b[3])};
    } else {
      sum = ((a[0] + a[1]) + (a[2] + a[3])) + ((b[0] + b[1]) + (b[2] + b[3]));
    }
  }
  for (; k < count; ++k) sum = sum + terms[k];
  return sum;
}

/// Of at least one term.
template <class T>
[[gnu::noinline]] T sum(const T* terms, i64 count) {
  if (count <= 16 * lanes<T>) return leaf(terms, count);
  T total;
  triode_sum(is_same<T, f32>   ? 9
             : is_same<T, f64> ? 10
             : is_same<T, c64> ? 11
                               : 12,
             terms, count, &total);
  return total;
}

/// Visits the subtrees of at most `longest` terms that make up the one over [begin, end), in order.
/// Several sums may follow one walk, if their trees are that of T.
template <class T, i64 longest>
class Walk {
 public:
  TRIODE_HOT Walk(i64 from, i64 to) : end(from), last_(to) { pending_[0] = to - from; }

  /// The present run.
  i64 begin = 0;
  i64 end;

  TRIODE_HOT bool next() {
    if (end >= last_) return false;
    while (pending_[depth_] == 0) --depth_;
    i64 count = pending_[depth_];
    pending_[depth_] = 0;
    for (; count > longest; count = half<T>(count)) pending_[++depth_] = count - half<T>(count);
    begin = end;
    end += count;
    return true;
  }

  /// Takes in the present run. `partial` holds the sum of each first subtree that still waits for
  /// its second, by depth, and after the last run the whole sum is its first element.
  template <class U>
  TRIODE_HOT void add(U* partial, const U* terms) const {
    U total = sum(terms, end - begin);
    int depth = depth_;
    for (; depth > 0 && pending_[depth] == 0; --depth) total = partial[depth] + total;
    partial[depth] = total;
  }

  static constexpr int deepest = 64;

 private:
  i64 last_;
  int depth_ = 0;
  /// By depth, the length of a second subtree that has not been begun.
  i64 pending_[deepest];
};

}  // namespace triode::kernel::pairwise
#endif
