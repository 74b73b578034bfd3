// Which events are worth telling, and the figures.

#include <set>

#include <triode/explain.hpp>

#include "../call/sources.hpp"
#include "estimates.hpp"

namespace triode {
namespace {

/// Whether it names two accesses in different statements, which the user might rearrange.
bool is_conflict(const Diagnostic& reason) {
  return reason.message.find(" may meet ") != std::string::npos && !reason.notes.empty() &&
         reason.notes.front().where.line != reason.where.line;
}

}  // namespace

Observer Explanation::observer() {
  return {[this](const Step& step, const Span& span, const Program& result) {
            log_.push_back({{step, span, legal}});
            log_.back().decisions = decisions(latest_, step, compiler_->registry());
            if (latest_.strict)
              log_.back().departure =
                  departure(latest_, step, Licence::open_sums, compiler_->registry());
            latest_ = result;
            if (is_distributed(result) && !distributed_) distributed_ = result;
            // A rank's ranges are too tangled to count, so the figures are of the whole program.
            if (!distributed_) after_ = result;
          },
          [this](const Candidate& refusal) { log_.push_back({refusal}); }};
}

std::vector<Explanation::Event> Explanation::events() const {
  std::vector<Event> events;
  std::vector<Event> refusals;
  detail::Sources sources(before_);
  // A refusal stands unless the same thing was tried again there. A loop that is no map may also
  // have become a reduction, so any step that frees iterations answers the others.
  std::set<std::string> tried;
  for (auto entry = log_.rbegin(); entry != log_.rend(); ++entry) {
    const Phase phase = Rule(entry->step.transformation, compiler_->registry())->phase();
    const std::string where = format("{} {}", entry->span, entry->span.length);
    const bool is_last = tried.insert(entry->step.transformation + where).second;
    Event event = *entry;
    event.minor = phase <= Phase::simplify && !entry->departure;
    sources.complete(event);
    if (!entry->verdict.refused()) {
      if (phase == Phase::parallelise) tried.insert(where);
      events.push_back(std::move(event));
    } else if (is_last && !(phase == Phase::parallelise && tried.contains(where))) {
      // The first reason why a loop stays a loop is always worth knowing.
      event.minor |= phase != Phase::parallelise && !is_conflict(event.verdict.reason());
      refusals.push_back(std::move(event));
    }
  }
  std::ranges::reverse(events);
  std::set<std::string> told;
  for (auto refusal = refusals.rbegin(); refusal != refusals.rend(); ++refusal) {
    const bool frees =
        Rule(refusal->step.transformation, compiler_->registry())->phase() == Phase::parallelise;
    if (frees && !told.insert(to_string(refusal->span)).second) refusal->minor = true;
    events.push_back(std::move(*refusal));
  }
  return events;
}

std::vector<sharding::Exchange> Explanation::exchanges(const NamedTensors& inputs) const {
  if (!distributed_ || inputs.empty()) return {};
  return sharding::exchanges(*distributed_, detail::symbol_values(*distributed_, inputs));
}

Traffic Explanation::traffic_of(const Program& program, const NamedTensors& inputs) const {
  return detail::traffic_of(program, detail::symbol_values(program, inputs), compiler_->registry());
}

}  // namespace triode
