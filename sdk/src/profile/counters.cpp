#include "counters.hpp"

#include <dlfcn.h>

#include <array>
#include <filesystem>

#include <triode/support/diagnostic.hpp>

namespace triode::detail {
namespace {

constexpr std::array events{"PAPI_TOT_CYC", "PAPI_TOT_INS", "PAPI_L2_DCM", "PAPI_BR_MSP"};
constexpr std::array<std::pair<int, int>, 4> versions{{{7, 2}, {7, 1}, {7, 0}, {6, 0}}};

template <class... Args>
int call(void* library, const char* name, Args... args) {
  const auto function = reinterpret_cast<int (*)(Args...)>(::dlsym(library, name));
  return function != nullptr ? function(args...) : -1;
}

void* load() {
  for (const auto& [major, minor] : versions) {
    void* library = ::dlopen(format("libpapi.so.{}.{}", major, minor).c_str(), RTLD_NOW);
    const int version = major << 24 | minor << 16;
    if (library != nullptr && call(library, "PAPI_library_init", version) == version)
      return library;
  }
  return nullptr;
}

void* papi() {
  static void* const library = load();
  return library;
}

void discard(int set) {
  call(papi(), "PAPI_stop", set, static_cast<long long*>(nullptr));
  call(papi(), "PAPI_cleanup_eventset", set);
  call(papi(), "PAPI_destroy_eventset", &set);
}

}  // namespace

Counters::Counters() {
  if (papi() == nullptr) fail("no hardware counters: PAPI 6 or 7 is not installed");
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task"))
    attach(std::stoul(thread.path().filename()));
  if (sets_.empty())
    fail("no hardware counters: this machine has none, or kernel.perf_event_paranoid forbids them");
}

Counters::~Counters() {
  for (const int set : sets_) discard(set);
}

/// The first thread shows which events the processor can count together.
void Counters::attach(unsigned long thread) {
  int set = -1;
  if (call(papi(), "PAPI_create_eventset", &set) != 0) return;
  std::vector<std::string> added;
  if (call(papi(), "PAPI_assign_eventset_component", set, 0) == 0 &&
      call(papi(), "PAPI_attach", set, thread) == 0)
    for (const char* event : events)
      if (call(papi(), "PAPI_add_named_event", set, event) == 0) added.emplace_back(event);
  if (added.empty() || (!sets_.empty() && added != names_) || call(papi(), "PAPI_start", set) != 0)
    return discard(set);
  names_ = std::move(added);
  sets_.push_back(set);
}

void Counters::add_to(std::vector<std::int64_t>& counts, int sign) const {
  static const auto read = reinterpret_cast<int (*)(int, long long*)>(::dlsym(papi(), "PAPI_read"));
  counts.resize(names_.size());
  for (const int set : sets_) {
    std::array<long long, events.size()> values{};
    read(set, values.data());
    for (std::size_t k = 0; k < counts.size(); ++k) counts[k] += sign * values[k];
  }
}

}  // namespace triode::detail
