#include "unicode.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace triode::python::syntax {
namespace {

/// Inclusive ranges in which no character is XID_Continue.
constexpr std::pair<char32_t, char32_t> symbols[] = {
    {0x80, 0xa9},     {0xab, 0xb4},     {0xb6, 0xb6},     {0xb8, 0xb9},     {0xbb, 0xbf},
    {0xd7, 0xd7},     {0xf7, 0xf7},     {0x2000, 0x200b}, {0x200e, 0x203e}, {0x2041, 0x2053},
    {0x2055, 0x2070}, {0x2074, 0x207e}, {0x2080, 0x208f}, {0x20a0, 0x20cf}, {0x2190, 0x2bff},
    {0x3000, 0x3004}, {0xfeff, 0xff0f}, {0xff1a, 0xff20}, {0xfff0, 0xffff}, {0x1f000, 0x1faff}};

}  // namespace

std::optional<Character> first_character(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return Character{lead, 1};
  if (size == 1 || size > 4 || size > text.size()) return std::nullopt;
  char32_t code = lead & (0x7f >> size);
  for (const char c : text.substr(1, size - 1)) {
    if ((c & 0xc0) != 0x80) return std::nullopt;
    code = code << 6 | (c & 0x3f);
  }
  return Character{code, size};
}

void append_utf8(std::string& text, char32_t code) {
  constexpr char32_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
  int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  text += static_cast<char>(leads[trailing] | code >> (6 * trailing));
  while (trailing-- > 0) text += static_cast<char>(0x80 | (code >> (6 * trailing) & 0x3f));
}

bool is_name_character(char32_t code) {
  const auto within = [code](char32_t low, char32_t high) { return low <= code && code <= high; };
  if (code < 0x80) return within('a', 'z') || within('A', 'Z') || within('0', '9') || code == '_';
  return std::ranges::none_of(symbols,
                              [&](auto range) { return within(range.first, range.second); });
}

std::string code_name(char32_t code) {
  std::string digits;
  for (; code != 0 || digits.size() < 4; code >>= 4)
    digits.insert(0, 1, "0123456789ABCDEF"[code & 15]);
  return "U+" + digits;
}

}  // namespace triode::python::syntax
