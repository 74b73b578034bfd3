// Hardware counters, through PAPI. It is loaded when asked for, so nothing else needs it.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace triode::detail {

/// They count in every thread that the process has when they are made.
class Counters {
 public:
  /// Throws Error, with the reason, if nothing can be counted.
  Counters();
  Counters(const Counters&) = delete;
  Counters& operator=(const Counters&) = delete;
  ~Counters();

  const std::vector<std::string>& names() const { return names_; }
  /// Adds `sign` times the present counts.
  void add_to(std::vector<std::int64_t>& counts, int sign) const;

 private:
  void attach(unsigned long thread);

  std::vector<std::string> names_;
  std::vector<int> sets_;
};

}  // namespace triode::detail
