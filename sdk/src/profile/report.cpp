// A profile as a table, and as a trace.

#include <algorithm>
#include <array>
#include <cstdio>

#include <triode/profile.hpp>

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
  return amount && seconds > 0 ? fixed(*amount / seconds / 1e9, 9, 2) : to_right("", 9);
}

std::string json_string(const std::string& text) {
  std::string escaped = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += static_cast<unsigned char>(c) < ' ' ? '?' : c;
  }
  return escaped + '"';
}

}  // namespace

std::string Profile::text() const {
  std::vector<Entry> sorted = entries;
  std::ranges::stable_sort(sorted, std::greater(), &Entry::seconds);
  std::string table = format("profile of {}: {} ms\n", program, fixed(seconds * 1e3, 0, 3));
  table += "        ms  share     calls     GB/s    Gop/s";
  for (const std::string& counter : counters) table += to_right(counter, 14);
  table += "  where\n";
  for (const Entry& entry : sorted) {
    if (entry.calls == 0) continue;
    table += fixed(entry.seconds * 1e3, 10, 3) + fixed(100 * entry.seconds / seconds, 6, 1) + "%" +
             to_right(text_of(entry.calls), 10) + rate(entry.bytes, entry.seconds) +
             rate(entry.operations, entry.seconds);
    for (const std::int64_t count : entry.counts) table += to_right(text_of(count), 14);
    table += format("  {} {}{}\n", entry.what, entry.place,
                    entry.span ? format(" ({}:{})", entry.span.file->name, entry.span.line) : "");
  }
  return note.empty() ? table : table + note + "\n";
}

std::string Profile::chrome_trace() const {
  const auto event = [](const std::string& name, const std::string& kind, const Span& span,
                        double start, double length) {
    return format(
        R"({"name":{},"cat":{},"ph":"X","pid":1,"tid":1,"ts":{},"dur":{},"args":{"source":{}}})",
        json_string(name), json_string(kind), fixed(start * 1e6, 0, 3), fixed(length * 1e6, 0, 3),
        json_string(span ? to_string(span) : ""));
  };
  std::string trace = "{\"traceEvents\":[\n" + event(program, "program", {}, 0, seconds);
  for (const auto& [number, start, length] : events) {
    const Entry& entry = entries[number];
    trace += ",\n" + event(entry.place, entry.what, entry.span, start, length);
  }
  return trace + "\n]}\n";
}

}  // namespace triode
