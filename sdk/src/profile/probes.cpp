#include "probes.hpp"

#include <triode/ir/rewriter.hpp>

#include "../call/sources.hpp"
#include "../explain/estimates.hpp"
#include "../explain/lines.hpp"

namespace triode::detail {
namespace {

/// The additions that a timed operation must be worth, so that its probes add little.
constexpr double least_work = 1000;
/// Where that is unknown, a loop within so many others is timed whole.
constexpr int most_loops = 2;

bool is_timed(const Op& op) { return is_kernel(op) || is_loop(op); }

/// A message or a routine takes longer than a probe, whatever its size.
bool is_slow(const Op& op) { return op.as<Call>() && (communicates(op) || op.effects().ordered); }

class Chooser {
 public:
  Chooser(const Program& program, const SymbolValues& values, bool is_on_device)
      : program_(program), values_(values), is_on_device_(is_on_device) {}

  void choose(const std::vector<Cursor>& ops, int loops) {
    for (const Cursor& at : ops)
      if (is_kernel(*at) || (is_loop(*at) && !is_worth_opening(*at, loops))) {
        chosen.push_back(at);
      } else {
        choose(at.children(), loops + (is_loop(*at) ? 1 : 0));
      }
  }

  std::vector<Cursor> chosen;

 private:
  /// Whether the parts of its body are to be timed, and not the loop as a whole.
  bool is_worth_opening(const Op& loop, int loops) const {
    const Region body = loop.regions().front();
    if (holds(body, is_slow) || (is_on_device_ && holds(body, is_kernel))) return true;
    double parts = 0;
    double in_parts = 0;
    double between = 0;
    bool is_known = true;
    for (const Op& op : body.ops()) {
      const LineCosts costs = line_costs(op, program_, values_);
      is_known = is_known && costs.is_known;
      parts += holds(op, is_timed) ? 1 : 0;
      (holds(op, is_timed) ? in_parts : between) += costs.total();
    }
    if (parts == 0 || between > in_parts / 20) return false;
    return in_parts >= parts * least_work ||
           (!is_known && loops < most_loops && holds(body, is_kernel));
  }

  const Program& program_;
  const SymbolValues& values_;
  bool is_on_device_;
};

Op routine(std::map<std::string, std::string> attributes, const Span& span) {
  return {Call{Call::foreign, {}, {}, std::move(attributes), true}, span, "probe"};
}

/// What lowering has made `lowered` from: the operation at its place, or else the outermost loop or
/// library node of the same source.
std::optional<Cursor> source_of(const Cursor& lowered, const std::vector<Cursor>& ops) {
  const Span& span = lowered->span();
  const std::string place = lowered.place();
  std::optional<Cursor> found;
  for (const Cursor& at : ops) {
    if (at.place() == place) return at;
    const Span& own = at->span();
    const bool is_same = is_kernel(*at) && own && span && own.line == span.line &&
                         own.column == span.column && own.length == span.length &&
                         own.file->name == span.file->name;
    std::optional<Cursor> inner = is_same ? at : source_of(lowered, at.children());
    if (inner && inner->place() == place) return inner;
    if (!found) found = inner;
  }
  return found;
}

void estimate(Profile::Entry& entry, const Op& op, const SymbolValues& values,
              const Registry& registry) {
  SymbolValues outer;
  for (const Symbol& symbol : op.effects().symbols)
    if (values.contains(symbol)) outer.emplace(symbol, values.at(symbol));
  entry.operations = traffic_of({.body = Region({op})}, outer, registry).operations.number();
  entry.bytes = 0;
  for (const Movement& movement : movements(op, values)) {
    if (!movement.bytes) return entry.bytes.reset();
    *entry.bytes += *movement.bytes;
  }
}

std::vector<Profile::Share> shares_of(const Op& op, const Program& program,
                                      const SymbolValues& values) {
  const LineCosts costs = line_costs(op, program, values);
  std::vector<Profile::Share> shares;
  for (const auto& [line, cost] : costs.lines) shares.push_back({line, cost / costs.total()});
  if (shares.empty() && op.span()) shares.push_back({op.span(), 1});
  return shares;
}

}  // namespace

Probed with_probes(const Compiler& compiler, const Program& program, const NamedTensors& inputs,
                   const std::string& backend) {
  const Capabilities can = compiler.registry().get<Backend>(backend).capabilities();
  const bool is_on_device = !can.device.empty();
  if (is_on_device && std::ranges::count(can.device_routines, "wait") == 0)
    fail("the {} backend cannot wait for its device, so it cannot be profiled", backend);
  const Program lowered = compiler.lower(program, backend);
  // Every rank must choose alike, so all take the sizes of the first.
  NamedTensors known = inputs;
  known.emplace_back(rank_parameter, Tensor::of(Scalar::of(std::int64_t{0})));
  const SymbolValues values = typical_values(lowered, known);
  const SymbolValues given_values = typical_values(program, known);
  Chooser chooser(lowered, values, is_on_device);
  chooser.choose(Cursor::roots(lowered), 0);

  const auto prints = [](const Op& op) {
    return is_call(op) && op.effects().ordered && !communicates(op);
  };
  Probed probed{.prints = holds(lowered.body, prints)};
  Rewriter rewriter(lowered);
  Sources sources(program);
  const std::vector<Cursor> given = Cursor::roots(program);
  for (const Cursor& at : chooser.chosen) {
    const auto probe = [&](const std::string& text) {
      return routine({{"routine", "probe"}, {"text", text}}, at->span());
    };
    std::vector<Op> ops{probe(text_of(probed.entries.size())), *at};
    if (is_on_device && holds(*at, is_kernel))
      ops.push_back(
          routine({{"routine", "wait"}, {"text", ""}, {"place", can.device}}, at->span()));
    ops.push_back(probe(""));
    rewriter.replace(at, ops);

    const bool is_added = communicates(*at) || transfers(*at);
    const std::optional<Cursor> source = is_added ? std::nullopt : source_of(at, given);
    const bool is_node = source && (*source)->as<Call>();
    Profile::Entry entry{source ? source->place() : "", describe_kind(is_node ? **source : *at),
                         at->span(), shares_of(*at, lowered, values)};
    // An expansion into a routine hides the operations that the node tells of.
    const bool is_hidden = is_node && at->as<Call>();
    estimate(entry, is_hidden ? **source : *at, is_hidden ? given_values : values,
             compiler.registry());
    for (Profile::Share& share : entry.shares) sources.complete(share.line);
    probed.entries.push_back(std::move(entry));
    probed.communicates.push_back(communicates(*at));
  }
  probed.program = rewriter.commit();
  return probed;
}

}  // namespace triode::detail
