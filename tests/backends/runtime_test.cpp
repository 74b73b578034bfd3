// The runtime's threads, under the load that a time loop puts on them.

#include <algorithm>
#include <catch2/catch.hpp>
#include <future>
#include <vector>

#include <triode/runtime.h>

namespace {

/// Whether each of many small jobs did each of its items exactly once before it returned.
bool jobs_complete(int threads) {
  triode_set_threads(threads);
  const auto body = [](const void* closure, triode_int begin, triode_int end) {
    int* const items = *static_cast<int* const*>(closure);
    for (triode_int k = begin; k < end; ++k) ++items[k];
  };
  for (int job = 0; job < 2000; ++job) {
    std::vector<int> items(job % 37);
    int* const first = items.data();
    triode_parallel(std::ssize(items), job % 2, body, &first);
    if (std::ranges::count(items, 1) != std::ssize(items)) return false;
    // Long enough for the workers to leave.
    if (job % 500 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

TEST_CASE("callers that share the workers each get all their work done") {
  std::vector<std::future<bool>> callers;
  for (const int threads : {2, 2, 3, 5}) callers.push_back(std::async(jobs_complete, threads));
  for (std::future<bool>& caller : callers) CHECK(caller.get());
}

}  // namespace
