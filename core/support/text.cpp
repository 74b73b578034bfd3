#include <triode/support/text.hpp>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace triode {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto fold = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (fold(c) == fold(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string fill(std::string_view pattern, std::span<const std::string> values) {
  std::string text;
  for (const std::string& value : values) {
    const std::size_t hole = pattern.find("{}");
    if (hole == std::string_view::npos) break;
    text.append(pattern.substr(0, hole)).append(value);
    pattern.remove_prefix(hole + 2);
  }
  return text.append(pattern);
}

std::string fill_message(std::string_view message, std::span<const std::string> values) {
  if (values.empty()) return std::string(message);
  std::string text;
  for (auto next = values.begin(); !message.empty();) {
    const bool is_hole = message.starts_with("{}") && next != values.end();
    const bool is_doubled = message.starts_with("{{") || message.starts_with("}}");
    text += is_hole ? std::string_view(*next++) : message.substr(0, 1);
    message.remove_prefix(is_hole || is_doubled ? 2 : 1);
  }
  return text;
}

std::string escape_braces(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  return escaped;
}

std::string quote(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') {
      literal += {'\\', c};
    } else if (c == '\n') {
      literal += "\\n";
    } else if (byte < 0x20 || byte == 0x7f) {
      literal += '\\';
      for (const int shift : {6, 3, 0}) literal += static_cast<char>('0' + ((byte >> shift) & 7));
    } else {
      literal += c;
    }
  }
  return literal + '"';
}

std::string suggestion(std::string_view name, std::span<const std::string> candidates) {
  const std::string* best = nullptr;
  std::size_t limit = std::min<std::size_t>(1 + name.size() / 4, 3);
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(name, candidate);
    if (distance >= name.size() || distance > limit || (best && distance == limit)) continue;
    best = &candidate;
    limit = distance;
  }
  return best ? format("; did you mean '{}'?", *best) : "";
}

}  // namespace triode
