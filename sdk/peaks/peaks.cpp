// Prints what this machine can do on all its cores: bytes a second in a triad that no cache holds,
// and double-precision operations a second in fused multiply-adds.

#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

namespace {

#ifdef __AVX512F__
constexpr int lanes = 8;
#elif defined(__AVX__)
constexpr int lanes = 4;
#else
constexpr int lanes = 2;
#endif
using Vector [[gnu::vector_size(lanes * sizeof(double))]] = double;

/// As many as the command line says.
int cores = 1;

/// The best time for task(core) to run on every core.
template <class Task>
double seconds(const Task& task) {
  using Clock = std::chrono::steady_clock;
  Clock::duration best = Clock::duration::max();
  for (int attempt = 0; attempt < 9; ++attempt) {
    const auto start = Clock::now();
    std::vector<std::jthread> threads(cores);
    for (int core = 0; core < cores; ++core) threads[core] = std::jthread(task, core);
    threads.clear();
    best = std::min(best, Clock::now() - start);
  }
  return std::chrono::duration<double>(best).count();
}

/// Counted as STREAM counts it: two reads and one write for each element.
double triad() {
  constexpr long size = 40'000'000, bytes = 3 * size * sizeof(double);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return 0;
  madvise(memory, bytes, MADV_HUGEPAGE);
  auto* const a = static_cast<double*>(memory);
  std::fill_n(a, 3 * size, 1.0);
  const long share = size / cores;
  return bytes / seconds([=](int core) {
           for (long i = core * share; i < (core + 1) * share; ++i)
             a[i] = a[i + size] + 3 * a[i + 2 * size];
         });
}

double multiply_adds() {
  constexpr long chains = 12, steps = 20'000'000;
  return 2.0 * lanes * chains * steps * cores / seconds([](int core) {
           Vector sums[chains];
           for (int k = 0; k < chains; ++k) sums[k] = Vector{} + double(k + core);
           for (long step = 0; step < steps; ++step)
#pragma GCC unroll 12
             for (Vector& sum : sums) sum = sum * 0.5 + 1;
           [[maybe_unused]] volatile Vector kept;
           for (const Vector& sum : sums) kept = sum;
         });
}

}  // namespace

int main(int count, char** words) {
  if (count > 1) cores = std::atoi(words[1]);
  std::printf("%g %g\n", triad(), multiply_adds());
}
