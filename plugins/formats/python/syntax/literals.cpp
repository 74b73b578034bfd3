#include "literals.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "unicode.hpp"

namespace triode::python::syntax {
namespace {

/// Conversion to decimal takes quadratic time, so the other bases need a bound.
constexpr std::size_t max_converted_length = 100'000;

/// The byte at `k` in lower case, or 0 past the end.
char lower(std::string_view text, std::size_t k) {
  const char c = k < text.size() ? text[k] : '\0';
  return 'A' <= c && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

/// The digit at `k`, or a value that is a digit in no base.
unsigned digit(std::string_view text, std::size_t k) {
  const char c = lower(text, k);
  if ('0' <= c && c <= '9') return c - '0';
  return 'a' <= c && c <= 'f' ? c - 'a' + 10 : 16;
}

struct Base {
  unsigned radix;
  std::string_view name;
};

Base base_of(std::string_view number) {
  switch (number[0] == '0' ? lower(number, 1) : '\0') {
    case 'x': return {16, "hexadecimal"};
    case 'o': return {8, "octal"};
    case 'b': return {2, "binary"};
    default: return {10, "decimal"};
  }
}

/// The end of the digits from `k` on, with single underscores between them.
std::size_t skip_digits(std::string_view text, std::size_t k, unsigned radix) {
  while (digit(text, k) < radix) {
    ++k;
    if (lower(text, k) == '_' && digit(text, k + 1) < radix) ++k;
  }
  return k;
}

std::size_t decimal_length(std::string_view text) {
  std::size_t k = skip_digits(text, 0, 10);
  if (lower(text, k) == '.') k = skip_digits(text, k + 1, 10);
  if (lower(text, k) == 'e') {
    const std::size_t first = k + 1 + (lower(text, k + 1) == '+' || lower(text, k + 1) == '-');
    if (digit(text, first) < 10) k = skip_digits(text, first, 10);
  }
  return k + (lower(text, k) == 'j');
}

/// Without digits after the prefix only the 0 counts, and the letter then makes it malformed.
std::size_t prefixed_length(std::string_view text, unsigned radix) {
  const std::size_t first = 2 + (lower(text, 2) == '_');
  return digit(text, first) < radix ? skip_digits(text, first, radix) : 1;
}

/// Python still takes `1if x else 2`.
bool may_follow_number(std::string_view rest) {
  const auto next = first_character(rest);
  if (!next || !is_name_character(next->code)) return true;
  constexpr std::string_view words[] = {"and", "else", "for", "if", "in", "is", "not", "or"};
  return std::ranges::any_of(words, [rest](auto word) { return rest.starts_with(word); });
}

bool has_leading_zero(std::string_view number) {
  return number[0] == '0' && number.find_first_not_of("0123456789_") == number.npos &&
         number.find_first_not_of("0_") != number.npos;
}

std::string to_decimal(std::string_view digits, unsigned radix) {
  constexpr std::uint64_t limb_base = 1'000'000'000;
  std::vector<std::uint64_t> limbs{0};  // Least significant first.
  for (std::size_t k = 0; k < digits.size();) {
    std::uint64_t scale = 1, carry = 0;
    for (; k < digits.size() && scale * radix < limb_base; ++k, scale *= radix) {
      carry = carry * radix + digit(digits, k);
    }
    for (std::uint64_t& limb : limbs) {
      carry += limb * scale;
      limb = carry % limb_base;
      carry /= limb_base;
    }
    if (carry != 0) limbs.push_back(carry);
  }
  std::string text = std::to_string(limbs.back());
  for (auto limb = limbs.rbegin() + 1; limb != limbs.rend(); ++limb) {
    text.append(std::to_string(limb_base + *limb), 1);
  }
  return text;
}

void append_code(std::string& value, char32_t code, const Quoting& quoting) {
  if (quoting.bytes) {
    value += static_cast<char>(code);
  } else {
    append_utf8(value, code);
  }
}

// Each of the following appends the escape that starts `text` and returns its length.

std::size_t octal_escape(std::string_view text, const Quoting& quoting, std::string& value) {
  char32_t code = 0;
  std::size_t k = 1;
  for (; k < 4 && digit(text, k) < 8; ++k) code = code * 8 + digit(text, k);
  append_code(value, code, quoting);
  return k;
}

std::size_t hex_escape(const SourceMap& map, std::string_view text, const Quoting& quoting,
                       std::string& value) {
  const std::size_t count = text[1] == 'x' ? 2 : text[1] == 'u' ? 4 : 8;
  char32_t code = 0;
  for (std::size_t k = 2; k < 2 + count; ++k) {
    if (digit(text, k) >= 16) {
      map.error(text.substr(0, k), "'\\{}' needs {} hexadecimal digits", text[1], count);
    }
    code = code * 16 + digit(text, k);
  }
  const std::string_view written = text.substr(0, 2 + count);
  if (code > 0x10ffff) map.error(written, "'{}' is not a Unicode character", written);
  append_code(value, code, quoting);
  return written.size();
}

/// Stays as written: looking the name up would take the Unicode database.
std::size_t named_escape(const SourceMap& map, std::string_view text, std::string& value) {
  const std::size_t close = text.find('}');
  if (lower(text, 2) != '{' || close == text.npos || close == 3) {
    map.error(text.substr(0, 2), "'\\N' needs a character name in braces");
  }
  value += text.substr(0, close + 1);
  return close + 1;
}

std::size_t escape(const SourceMap& map, std::string_view text, const Quoting& quoting,
                   std::string& value) {
  constexpr std::string_view letters = "\\'\"abfnrtv", meanings = "\\'\"\a\b\f\n\r\t\v";
  const char c = text.size() > 1 ? text[1] : '\0';
  if (const std::size_t k = letters.find(c); k != letters.npos) {
    value += meanings[k];
    return 2;
  }
  if (const std::size_t size = line_break(text.substr(1))) return 1 + size;
  if (digit(text, 1) < 8) return octal_escape(text, quoting, value);
  if (c == 'x' || (!quoting.bytes && (c == 'u' || c == 'U'))) {
    return hex_escape(map, text, quoting, value);
  }
  if (c == 'N' && !quoting.bytes) return named_escape(map, text, value);
  value += '\\';
  return 1;
}

}  // namespace

std::size_t number_length(const SourceMap& map, std::string_view text) {
  const auto [radix, name] = base_of(text);
  const std::size_t length = radix == 10 ? decimal_length(text) : prefixed_length(text, radix);
  const std::string_view number = text.substr(0, length);
  if (!may_follow_number(text.substr(length)) || (radix != 10 && length == 1)) {
    map.error(text.substr(0, length + 1), "invalid {} literal", name);
  }
  if (has_leading_zero(number)) {
    map.error(number, "a decimal integer cannot start with 0; octal is written with '0o'");
  }
  if (radix != 10 && length > max_converted_length) {
    map.error(number, "{} literal is longer than {} characters", name, max_converted_length);
  }
  return length;
}

Number number_value(std::string_view spelling) {
  std::string text(spelling);
  std::erase(text, '_');
  if (const unsigned radix = base_of(text).radix; radix != 10) {
    return {Kind::integer, to_decimal(text.substr(2), radix)};
  }
  if (lower(text, text.size() - 1) == 'j')
    return {Kind::imaginary, text.substr(0, text.size() - 1)};
  if (text.find_first_of(".eE") != text.npos) return {Kind::floating, text};
  return {Kind::integer, text[0] == '0' ? "0" : text};
}

std::optional<Quoting> quoting_of(std::string_view text) {
  const std::size_t first = text.substr(0, 3).find_first_of("'\"");
  if (first == text.npos) return std::nullopt;
  std::string prefix;
  for (std::size_t k = 0; k < first; ++k) prefix += lower(text, k);
  constexpr std::string_view prefixes[] = {"", "r", "u", "b", "f", "br", "rb", "fr", "rf"};
  if (std::ranges::count(prefixes, prefix) == 0) return std::nullopt;

  const auto has = [&](char letter) { return prefix.find(letter) != prefix.npos; };
  const std::size_t size = text.substr(first, 3) == std::string(3, text[first]) ? 3 : 1;
  return Quoting{has('r'), has('b'), has('f'), text.substr(0, first + size),
                 text.substr(first, size)};
}

std::string unescape(const SourceMap& map, std::string_view body, const Quoting& quoting) {
  std::string value;
  while (!body.empty()) {
    const char c = body[0];
    if (quoting.bytes && (c & 0x80))
      map.error(body.substr(0, 1), "bytes can hold only ASCII characters");
    if (c == '\\' && !quoting.raw) {
      body.remove_prefix(escape(map, body, quoting, value));
    } else if (const std::size_t size = line_break(body)) {
      value += '\n';
      body.remove_prefix(size);
    } else {
      const bool doubled = quoting.formatted && (body.starts_with("{{") || body.starts_with("}}"));
      value += c;
      body.remove_prefix(doubled ? 2 : 1);
    }
  }
  return value;
}

bool has_named_escape(std::string_view body, const Quoting& quoting) {
  if (quoting.raw || quoting.bytes) return false;
  for (std::size_t k = body.find('\\'); k != body.npos; k = body.find('\\', k + 2))
    if (body.substr(k, 2) == "\\N") return true;
  return false;
}

}  // namespace triode::python::syntax
