#include "resources.hpp"

#include <sys/resource.h>
#include <tbb/info.h>
#include <unistd.h>

#include <atomic>

#include <triode/runtime.h>

#include "cgroups.hpp"

namespace triode::runtime {

double address_space_left() {
  double left = INFINITY;
  // The first field of statm counts every page that is mapped, and the sixth the writable ones.
  for (const auto& [resource, field] : {std::pair(RLIMIT_AS, 0), std::pair(RLIMIT_DATA, 5)}) {
    rlimit limit{};
    if (::getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    std::ifstream usage("/proc/self/statm");
    double pages = 0;
    for (int k = 0; k <= field; ++k) usage >> pages;
    left = std::min(left, static_cast<double>(limit.rlim_cur) - pages * ::getpagesize());
  }
  return std::max(left, 0.0);
}

}  // namespace triode::runtime

// The answers are kept in atomics. A static that is being initialised would hang a child of fork().

int triode_processor_quota() {
  static constinit std::atomic<int> known = 0;
  if (known == 0)
    known = static_cast<int>(std::min<double>(
        std::ceil(triode::runtime::ControlGroups().processors()), ::sysconf(_SC_NPROCESSORS_ONLN)));
  return known;
}

int triode_processors() {
  return std::min(tbb::info::default_concurrency(), triode_processor_quota());
}

triode_int triode_memory() {
  static constinit std::atomic<triode_int> known = 0;
  if (known == 0)
    known = static_cast<triode_int>(std::min<double>(triode::runtime::ControlGroups().memory(),
                                                     ::sysconf(_SC_PHYS_PAGES) * ::getpagesize()));
  return known;
}
