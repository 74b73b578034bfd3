#include "routine.hpp"

#include <atomic>
#include <exception>
#include <utility>

namespace triode::runtime {
namespace {

constexpr std::pair<std::string_view, void (*)(std::string_view, Operands)> routines[] = {
    {"sort", sort},       {"argsort", argsort}, {"print", print},       {"fft", fft},
    {"solve", solve},     {"pivots", pivots},   {"cholesky", cholesky}, {"qr", qr},
    {"svd", svd},         {"eigh", eigh},       {"eig", eig},           {"lstsq", lstsq},
    {"integer", integer},
};

void run(std::string_view name, std::string_view text, Operands operands) {
  for (const auto& [known, routine] : routines)
    if (known == name) return routine(text, operands);
  throw Failure{"RuntimeError", "the runtime has no routine '" + std::string(name) + "'"};
}

}  // namespace

void on_threads(Int count, bool even, const std::function<void(Int, Int)>& body) {
  struct Job {
    const std::function<void(Int, Int)>& body;
    mutable std::atomic<bool> failed{false};
    mutable std::exception_ptr error{};
  };
  const Job job{body};
  const auto part = [](const void* closure, Int begin, Int end) {
    const auto& shared = *static_cast<const Job*>(closure);
    try {
      shared.body(begin, end);
    } catch (...) {
      if (!shared.failed.exchange(true)) shared.error = std::current_exception();
    }
  };
  triode_parallel(count, even, part, &job);
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace triode::runtime

static std::atomic<decltype(&triode_routine)> collectives;

static thread_local void (*probe)(const char*) = [](const char*) {};

void triode_set_probe(void (*serve)(const char*)) { probe = serve; }

void triode_set_collectives(decltype(&triode_routine) serve) { collectives = serve; }

const triode_failure* triode_routine(const char* name, const char* text, int count,
                                     const triode_value* operands) {
  using triode::runtime::Failure;
  thread_local std::string message;
  thread_local triode_failure failure;
  if (std::string_view(name) == "probe") return probe(text), nullptr;
  if (std::string_view(name).starts_with("mesh.") && collectives != nullptr)
    return collectives.load()(name, text, count, operands);
  try {
    triode::runtime::run(name, text, {operands, operands + count});
    return nullptr;
  } catch (Failure& raised) {
    message = std::move(raised.message);
    failure = {raised.exception, message.c_str(), "", 0, 0, 0};
  } catch (const std::exception&) {
    failure = {"MemoryError", "there is no memory", "", 0, 0, 0};
  }
  return &failure;
}
