// An explanation as a page to read.

#include <cmath>
#include <filesystem>
#include <set>

#include <triode/explain.hpp>
#include <triode/ir/remap.hpp>

#include "lines.hpp"
#include "wording.hpp"

namespace triode {
namespace {

using Event = Explanation::Event;

/// "MapFusion, OTFMapFusion 3 times", in the order of first use.
std::string tally(const std::vector<std::string>& names) {
  std::vector<std::string> parts;
  for (auto name = names.begin(); name != names.end(); ++name)
    if (const auto count = std::ranges::count(names, *name);
        std::find(names.begin(), name, *name) == name)
      parts.push_back(count == 1 ? *name : format("{} {} times", *name, count));
  return join(parts);
}

/// A figure that the inputs leave open stays a formula, if it is one.
std::string words_for(const Decision& decision, const SymbolValues& values) {
  Remap known;
  for (const auto& [symbol, value] : values) known.set(symbol, value);
  std::vector<std::string> figures;
  for (const Expr& figure : decision.figures) {
    const Expr here = known(figure);
    figures.push_back(here.symbolic() ? to_string(*here.symbolic()) : "some");
  }
  return fill_message(decision.text, figures);
}

/// With `all`, it speaks as a recipe does, of steps and of the graph's own names.
std::string paragraph(const std::vector<Event>& events, const SymbolValues& values, bool all,
                      const Registry& registry) {
  const Span& span = events.front().span;
  const auto phase_of = [&](const Event& event) {
    return Rule(event.step.transformation, registry)->phase();
  };
  std::vector<std::string> lines{
      span ? format("{}:{}: {}", span.file->name, span.line, detail::code_on(span))
           : "without a source position:"};
  std::map<Phase, std::vector<std::string>> applied;
  for (const Event& event : events) {
    if (event.verdict.refused()) continue;
    if (all) lines.push_back(format("  applied {}", event.step));
    if (!all) applied[phase_of(event)].push_back(event.step.transformation);
  }
  for (const auto& [phase, names] : applied)
    lines.push_back(format("  {} ({})", detail::gain_from(phase), tally(names)));
  for (const Event& event : events)
    for (const Decision& decision : event.decisions)
      lines.push_back(format("  {} {}{}", event.step.transformation, words_for(decision, values),
                             decision.where && decision.where.line != span.line
                                 ? format(" ({})", detail::describe_lines({decision.where}, span))
                                 : ""));
  for (const Event& event : events)
    if (event.departure)
      lines.push_back(
          format("  {} is not strict: {}", event.step.transformation, event.departure->message));
  // One obstacle may stand in the way of several transformations.
  std::map<std::pair<std::string, std::string>, std::set<std::string>> refused;
  for (const Event& event : events)
    if (event.verdict.refused())
      refused[{detail::obstacle_in(event.verdict.reason(), span, all),
               all ? "" : detail::loss_from(phase_of(event))}]
          .insert(all ? to_string(event.step) : event.step.transformation);
  for (const auto& [words, names] : refused)
    lines.push_back(
        all ? format("  refused {}: {}", join(names), words.first)
            : format("  {} (no {}): {}", words.second, join(names, " or "), words.first));
  return join(lines, "\n") + "\n";
}

std::string counted(std::size_t count, const char* noun) {
  return format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string figure(const char* heading, const Count& symbolic, const Count& numeric,
                   bool has_formula = true) {
  const std::string formula = detail::with_shapes(to_string(symbolic));
  const std::string number = detail::with_shapes(to_string(numeric));
  const bool both = numeric.number() && number != formula && has_formula;
  return format("  {} {}\n", heading, both ? format("{}  = {}", formula, number) : number);
}

/// Tiles whose sizes depend on the arrays' leave a formula that holds only near one guess at those.
bool is_sound(const Count& after, const Count& before) {
  const auto growth = [](const Count& count) {
    const auto at = [&](double size) {
      return count.evaluate([&](const Symbol&) { return size; });
    };
    return at(1e12) / at(1e11);
  };
  return !(growth(after) > 2 * growth(before)) && to_string(after).find("^-") == std::string::npos;
}

/// How many threads the work could keep busy, and the lines that limit that most.
std::string parallelism(const Traffic& traffic) {
  constexpr double least_share = 0.1;
  const std::optional<double> work = traffic.operations.number(), span = traffic.span().number();
  if (!work || !span || *span <= 0) return "";
  std::multimap<double, std::string, std::greater<>> lines;
  for (const auto& [line, count] : traffic.serial)
    if (const double share = count.number().value_or(0) / *span;
        share >= least_share && line.second > 0)
      lines.emplace(share, format("  {}:{} has {}% of it\n",
                                  std::filesystem::path(line.first).filename().string(),
                                  line.second, std::lround(100 * share)));
  return format("{}  the work is {} times the span\n",
                join(lines, "", [](const auto& line) { return line.second; }),
                Count(*work / *span));
}

/// Those in a loop by its iteration.
std::string communication(const std::vector<sharding::Exchange>& exchanges) {
  std::string rows;
  std::array<double, 2> totals{};
  const auto whole = [](double bytes) { return static_cast<std::int64_t>(bytes); };
  for (const sharding::Exchange& one : exchanges) {
    const auto steps = static_cast<double>(std::max<std::int64_t>(one.steps, 1));
    totals[one.steps > 0 ? 1 : 0] += one.bytes / steps;
    rows += format("  {}: {} of '{}', {} {}, at most {} from one rank\n", one.where, one.purpose,
                   one.array, whole(one.bytes / steps), one.steps > 0 ? "per step" : "once",
                   whole(one.most_bytes / steps));
  }
  return format("bytes sent by all ranks\n{}  in all, {} per step and {} once\n", rows,
                whole(totals[1]), whole(totals[0]));
}

}  // namespace

std::string Explanation::text(const NamedTensors& inputs, bool all) const {
  std::map<std::pair<std::string, int>, std::vector<Event>> by_line;
  std::size_t steps = 0;
  std::size_t clean_ups = 0;
  std::size_t minor_refusals = 0;
  for (const Event& event : events()) {
    steps += event.verdict.refused() ? 0 : 1;
    if (event.minor && !all) {
      ++(event.verdict.refused() ? minor_refusals : clean_ups);
    } else {
      by_line[{event.span ? event.span.file->name : "", event.span.line}].push_back(event);
    }
  }
  std::string page;
  const SymbolValues values = typical_values(before_, inputs);
  for (const auto& [line, found] : by_line)
    page += paragraph(found, values, all, compiler_->registry());
  page += format("{}{} taken.", page.empty() ? "" : "\n", counted(steps, "step"));
  std::vector<std::string> hidden;
  if (clean_ups > 0) hidden.push_back(counted(clean_ups, "clean-up"));
  if (minor_refusals > 0) hidden.push_back(counted(minor_refusals, "minor refusal"));
  if (!hidden.empty()) page += format(" Not shown: {}.", join(hidden, " and "));

  const Traffic was = before();
  const Traffic is = after();
  const Traffic was_here = inputs.empty() ? was : before(inputs);
  const Traffic is_here = inputs.empty() ? is : after(inputs);
  const auto figures = [&](const char* heading, const auto& of) {
    return format("{}\n{}{}", heading, figure("before", of(was), of(was_here)),
                  figure("after ", of(is), of(is_here), is_sound(of(is), of(was))));
  };
  const std::string loops = detail::outline_of(after_, typical_values(after_, inputs));
  return format("{}\n\n{}{}{}{}{}{}", page, loops.empty() ? "" : "what runs\n" + loops + "\n",
                figures("operations", [](const Traffic& t) { return t.operations; }),
                figures("bytes moved", [](const Traffic& t) { return t.bytes; }),
                figures("span, the operations that must follow one another",
                        [](const Traffic& t) { return t.span(); }),
                parallelism(is_here),
                distributed_ && !inputs.empty() ? communication(exchanges(inputs)) : "");
}

}  // namespace triode
