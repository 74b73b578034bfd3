// Probes are ordered calls of a routine, so a backend needs to know nothing of them. The one before
// an operation gives its number, and the one after gives no text.

#include <chrono>
#include <cstdlib>

#include <triode/runtime.h>
#include <triode/ir/rewriter.hpp>

#include "../explain/estimates.hpp"
#include "counters.hpp"

namespace triode {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int most_loops = 2;

bool is_kernel(const Op& op) { return is_call(op) || is_unordered(op); }

void choose(const std::vector<Cursor>& ops, int loops, std::vector<Cursor>& chosen) {
  for (const Cursor& at : ops) {
    const bool is_loop = at->as<While>() || at->as(Nest::Kind::loop);
    bool holds_kernel = false;
    walk(*at, [&](const Op& op) { holds_kernel = holds_kernel || is_kernel(op); });
    if (is_kernel(*at) || (is_loop && (!holds_kernel || loops == most_loops))) {
      chosen.push_back(at);
    } else {
      choose(at.children(), loops + (is_loop ? 1 : 0), chosen);
    }
  }
}

Op probe(const std::string& text, const Span& span) {
  return {Call{Call::foreign, {}, {}, {{"routine", "probe"}, {"text", text}}, true}, span, "probe"};
}

std::string kind_of(const Op& op) {
  if (const auto* call = op.as<Call>()) return call->kind;
  if (op.as<Invoke>()) return "function";
  return op.as<Nest>() ? to_string(op.as<Nest>()->kind) : "while";
}

/// Hears the probes of its thread for as long as it lives.
class Recorder {
 public:
  Recorder(Profile& profile, const detail::Counters* counters)
      : profile_(profile), counters_(counters) {
    current = this;
    triode_set_probe([](const char* text) {
      if (current != nullptr) current->hear(text);
    });
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() {
    leave();
    profile_.seconds = now();
    current = nullptr;
  }

 private:
  double now() const { return std::chrono::duration<double>(Clock::now() - origin_).count(); }

  /// A `return` or a `break` may skip the second probe.
  void hear(const char* text) {
    leave();
    if (*text == '\0') return;
    const std::size_t entry = std::strtoul(text, nullptr, 10);
    if (counters_ != nullptr) counters_->add_to(profile_.entries.at(entry).counts, -1);
    open_ = {entry, now(), 0};
  }

  void leave() {
    if (!open_) return;
    open_->seconds = now() - open_->start;
    Profile::Entry& entry = profile_.entries.at(open_->entry);
    if (counters_ != nullptr) counters_->add_to(entry.counts, 1);
    entry.seconds += open_->seconds;
    ++entry.calls;
    if (profile_.events.size() < Profile::most_events) profile_.events.push_back(*open_);
    open_.reset();
  }

  static inline thread_local Recorder* current = nullptr;

  Profile& profile_;
  const detail::Counters* counters_;
  Clock::time_point origin_ = Clock::now();
  std::optional<Profile::Event> open_;
};

void estimate(Profile::Entry& entry, const Op& op, const SymbolValues& values,
              const Registry& registry) {
  SymbolValues outer;
  for (const Symbol& symbol : op.effects().symbols)
    if (values.contains(symbol)) outer.emplace(symbol, values.at(symbol));
  entry.operations =
      detail::traffic_of({.body = Region({op})}, outer, registry).operations.number();
  if (entry.operations) *entry.operations *= entry.calls;
  entry.bytes = 0;
  for (const Movement& movement : movements(op, values)) {
    if (!movement.bytes) return entry.bytes.reset();
    *entry.bytes += *movement.bytes * entry.calls;
  }
}

}  // namespace

Profiler::Profiler(const Compiler& compiler, const Program& program, const std::string& backend)
    : compiler_(&compiler), program_(program) {
  if (!mesh_of(program).empty()) fail("a sharded program cannot be profiled");
  if (!compiler.registry().get<Backend>(backend).capabilities().device.empty())
    fail("the {} backend does not wait for its work, so it cannot be profiled", backend);
  std::vector<Cursor> chosen;
  choose(Cursor::roots(program), 0, chosen);
  Rewriter rewriter(program);
  for (const Cursor& at : chosen) {
    rewriter.replace(at, {probe(text_of(probed_.size()), at->span()), *at, probe("", at->span())});
    probed_.emplace_back(at.place(), *at);
  }
  kernel_ = compiler.compile(rewriter.commit(), {.backend = backend, .strategy = ""});
}

Profile Profiler::measure(const NamedTensors& inputs, const std::function<void()>& run,
                          bool counters) const {
  const SymbolValues values = typical_values(program_, inputs);
  Profile profile{program_.name};
  for (const auto& [place, op] : probed_)
    profile.entries.push_back({place, kind_of(op), op.span()});

  // This starts the threads, so that they are neither timed as they start nor left uncounted.
  triode_set_threads(compiler_->settings().threads);
  triode_parallel(
      triode_threads(), 1, [](const void*, triode_int, triode_int) {}, nullptr);
  std::optional<detail::Counters> counting;
  try {
    if (counters) profile.counters = counting.emplace().names();
  } catch (const Error& error) {
    profile.note = error.diagnostic().message;
  }
  {
    const Recorder recorder(profile, counting ? &*counting : nullptr);
    run();
  }
  for (std::size_t k = 0; k < probed_.size(); ++k)
    estimate(profile.entries[k], probed_[k].second, values, compiler_->registry());
  return profile;
}

}  // namespace triode
