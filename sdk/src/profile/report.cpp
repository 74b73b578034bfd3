// A profile by line, as tables, and as a trace.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "../explain/lines.hpp"

namespace triode {
namespace {

std::string fixed(double value, int width, int decimals) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%*.*f", width, decimals, value);
  return text.data();
}

std::string to_right(const std::string& text, std::size_t width) {
  return std::string(width - std::min(width, text.size()), ' ') + text;
}

std::string rate(const std::optional<double>& amount, double seconds) {
  return amount > 0 && seconds > 0 ? fixed(*amount / seconds / 1e9, 9, 2) : to_right("", 9);
}

std::string json_string(const std::string& text) {
  std::string escaped = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += static_cast<unsigned char>(c) < ' ' ? '?' : c;
  }
  return escaped + '"';
}

/// The columns that every row starts with.
std::string time_and_share(double seconds, double whole, bool is_estimate = false) {
  const std::string share = fixed(whole > 0 ? 100 * seconds / whole : 0, 0, 1) + "%";
  return fixed(seconds * 1e3, 10, 3) + to_right((is_estimate ? "~" : "") + share, 8);
}

/// Lines below this share of the time are not listed.
constexpr double least_share = 0.001;

std::string table_of_lines(const Profile& profile) {
  std::string table = "        ms   share  line\n";
  double listed = 0;
  bool has_estimates = false;
  for (const auto& [span, seconds, is_estimate] : profile.lines()) {
    if (seconds < least_share * profile.seconds) break;
    const std::string code = detail::code_on(span);
    table += format("{}  {}{}\n", time_and_share(seconds, profile.seconds, is_estimate),
                    detail::describe_lines({span}), code.empty() ? "" : ": " + code);
    listed += seconds;
    has_estimates = has_estimates || is_estimate;
  }
  table += time_and_share(std::max(profile.seconds - listed, 0.0), profile.seconds) +
           "  the rest: other lines, allocation and the call itself\n";
  if (has_estimates)
    table += "~ These lines share a loop. Its time is measured, and divided by estimated cost.\n";
  return table;
}

std::string table_of_entries(const Profile& profile) {
  std::vector<Profile::Entry> sorted = profile.entries;
  std::ranges::stable_sort(sorted, std::greater(), &Profile::Entry::seconds);
  std::string table = "        ms   share      runs     GB/s    Gop/s";
  for (const std::string& counter : profile.counters) table += to_right(counter, 14);
  table += "  what is timed\n";
  for (const Profile::Entry& entry : sorted) {
    if (entry.runs == 0) continue;
    const std::string runs = fixed(entry.runs, 0, entry.runs == std::floor(entry.runs) ? 0 : 1);
    table += time_and_share(entry.seconds, profile.seconds) +
             to_right(std::isnan(entry.runs) ? "" : runs, 10) + rate(entry.bytes, entry.seconds) +
             rate(entry.operations, entry.seconds);
    for (const std::int64_t count : entry.counts) table += to_right(text_of(count), 14);
    table += format("  {}\n", entry.label());
  }
  return table;
}

std::string table_of_ranks(const Profile& profile) {
  std::string table = "      rank        ms  communicating or waiting\n";
  for (const Profile::Rank& rank : profile.ranks)
    table += to_right(text_of(&rank - profile.ranks.data()), 10) +
             fixed(rank.seconds * 1e3, 10, 3) + time_and_share(rank.communicating, rank.seconds) +
             "\n";
  return table;
}

}  // namespace

std::string Profile::Entry::label() const {
  std::vector<Span> lines;
  for (const Share& share : shares) lines.push_back(share.line);
  return lines.empty() ? what : format("{} at {}", what, detail::describe_lines(lines));
}

std::vector<Profile::Line> Profile::lines() const {
  struct Sum {
    Line line;
    double shared = 0;
  };
  std::map<std::pair<std::string, int>, Sum> sums;
  for (const Entry& entry : entries) {
    for (const auto& [span, fraction] : entry.shares) {
      if (entry.runs == 0) break;
      Sum& sum = sums.try_emplace({span.file->name, span.line}, Sum{{span}}).first->second;
      sum.line.seconds += fraction * entry.seconds;
      sum.shared += entry.shares.size() > 1 ? fraction * entry.seconds : 0;
      sum.line.is_estimate = sum.shared > sum.line.seconds / 2;
    }
  }
  std::vector<Line> all;
  for (const auto& [key, sum] : sums) all.push_back(sum.line);
  std::ranges::stable_sort(all, std::greater(), &Line::seconds);
  return all;
}

std::string Profile::text() const {
  const auto ms = [](double time) { return fixed(time * 1e3, 0, 3); };
  const std::string spread =
      calls > 1 ? format("the mean of {} calls from {} to {} ms", calls, ms(fastest), ms(slowest))
                : "one call";
  return format("profile of {}: {} ms, {}{}\n{}\n{}{}{}", program, ms(seconds), spread,
                ranks.empty() ? "" : format(", on {} ranks", ranks.size()), table_of_lines(*this),
                table_of_entries(*this), ranks.empty() ? "" : "\n" + table_of_ranks(*this),
                note.empty() ? "" : note + "\n");
}

std::string Profile::chrome_trace() const {
  const auto head = [](const std::string& name, const std::string& kind, const Span& span) {
    return format(R"({"name":{},"cat":{},"args":{"source":{}},"ph":"X","tid":1,)",
                  json_string(name), json_string(kind), json_string(span ? to_string(span) : ""));
  };
  std::string trace = "{\"traceEvents\":[";
  const auto add = [&](const std::string& start_of_event, int rank, double start, double length) {
    trace += format(R"({}{}"pid":{},"ts":{},"dur":{}})", trace.ends_with('[') ? "\n" : ",\n",
                    start_of_event, rank, fixed(start * 1e6, 0, 3), fixed(length * 1e6, 0, 3));
  };
  for (int rank = 0; rank < std::ssize(traced_seconds); ++rank)
    add(head(program, "program", {}), rank, 0, traced_seconds[rank]);
  std::vector<std::string> heads;
  for (const Entry& entry : entries) heads.push_back(head(entry.label(), entry.what, entry.span));
  heads.push_back(head("all later loops, which are too many to list", "rest", {}));
  for (const auto& [entry, rank, start, length] : events)
    add(heads[entry.value_or(entries.size())], rank, start, length);
  return trace + "\n]}\n";
}

}  // namespace triode
