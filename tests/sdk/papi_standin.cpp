// As much of PAPI as the profiler uses, for machines that have no counters. It can count cycles and
// instructions, which advance by 3 and 5 between any two readings of an event set.

#include <string_view>
#include <vector>

namespace {

std::vector<long long> readings;

}  // namespace

extern "C" {

int PAPI_library_init(int version) { return version; }
int PAPI_assign_eventset_component(int, int) { return 0; }
int PAPI_attach(int, unsigned long) { return 0; }
int PAPI_start(int) { return 0; }

int PAPI_create_eventset(int* set) {
  *set = static_cast<int>(readings.size());
  readings.push_back(0);
  return 0;
}

int PAPI_add_named_event(int, const char* name) {
  return std::string_view(name).starts_with("PAPI_TOT_") ? 0 : -7;
}

int PAPI_read(int set, long long* values) {
  const long long count = ++readings.at(set);
  values[0] = 3 * count;
  values[1] = 5 * count;
  return 0;
}
}
