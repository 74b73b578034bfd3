// Scalars: str(), repr() and the format specification mini-language.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

#include "notation.hpp"

namespace triode::runtime {
namespace {

template <class T>
Element read(int type, const void* data, Int offset) {
  const T value = static_cast<const T*>(data)[offset];
  const bool negative = value < T(0);
  return {type, negative, negative ? 0ULL - value : 0ULL + value, static_cast<double>(value)};
}

int exponent_of(const std::string& scientific) {
  return std::stoi(scientific.substr(scientific.find('e') + 1));
}

/// As repr() writes a float, but without the ".0" of a whole one.
std::string shortest(double value, bool single) {
  const double size = std::abs(value);
  const bool plain = size == 0 || (size >= 1e-4 && size < (single ? 1e6 : 1e16));
  return digits(value, single, plain ? 'f' : 'e');
}

std::string with_point(const std::string& text) {
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string with_sign(const std::string& text) { return text.starts_with('-') ? text : "+" + text; }

bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

/// The bytes that the first `count` characters take.
std::size_t size_of_first(std::string_view text, std::size_t count) {
  std::size_t size = 0;
  for (; size < text.size() && count > 0; --count)
    while (++size < text.size() && is_continuation(text[size])) continue;
  return size;
}

[[noreturn]] void invalid(const std::string& message) { throw Failure{"ValueError", message}; }

/// [[fill]align][sign][z][#][0][width][grouping][.precision][type]
struct Specification {
  std::string fill;
  char align = 0, sign = 0, grouping = 0, type = 0;
  bool unsigned_zero = false, alternate = false, zeros = false;
  int width = 0, precision = -1;

  explicit Specification(std::string_view text) {
    const std::string whole(text);
    const auto take = [&](std::string_view any) -> char {
      if (text.empty() || any.find(text.front()) == any.npos) return 0;
      return std::exchange(text, text.substr(1)).front();
    };
    const auto number = [&](int& into) {
      const auto [end, error] = std::from_chars(text.begin(), text.end(), into);
      if (error != std::errc() || into < 0) return false;
      text.remove_prefix(end - text.begin());
      return true;
    };
    const std::size_t first = size_of_first(text, 1);
    if (first < text.size() && std::strchr("<>=^", text[first]) != nullptr)
      fill = std::exchange(text, text.substr(first)).substr(0, first);
    align = take("<>=^");
    sign = take("+- ");
    unsigned_zero = take("z") != 0;
    alternate = take("#") != 0;
    zeros = fill.empty() && take("0") != 0;
    if (fill.empty()) fill = zeros ? "0" : " ";
    number(width);
    grouping = take(",_");
    if (take(".") != 0 && !number(precision)) invalid("Format specifier missing precision");
    if (text.size() > 1) invalid("Invalid format specifier '" + whole + "'");
    type = text.empty() ? '\0' : text.front();
  }

  void require_type(std::string_view any, const char* kind) const {
    if (type != 0 && any.find(type) == any.npos)
      invalid(std::string("Unknown format code '") + type + "' for object of type '" + kind + "'");
  }

  std::string padded(const std::string& head, const std::string& body, char usual) const {
    const Int missing =
        width - std::ssize(head) - std::ssize(body) + std::ranges::count_if(body, is_continuation);
    const char side = align != 0 ? align : usual;
    const Int before = side == '<' ? 0 : side == '^' ? missing / 2 : missing;
    const auto repeated = [&](Int count) {
      std::string run;
      while (count-- > 0) run += fill;
      return run;
    };
    if (side == '=') return head + repeated(missing) + body;
    return repeated(before) + head + body + repeated(missing - std::max<Int>(before, 0));
  }

  /// `body` starts with `whole` digits, which are grouped in runs of `run`.
  std::string number(bool negative, const std::string& prefix, std::string body, Int whole,
                     Int run) const {
    std::string head = negative ? "-" : sign == '+' || sign == ' ' ? std::string(1, sign) : "";
    head += prefix;
    const char usual = zeros ? '=' : '>';
    if (grouping != 0 && whole > 0) {
      const bool leading = fill == "0" && (align != 0 ? align : usual) == '=';
      for (; leading && std::ssize(head + body) + (whole - 1) / run < width; ++whole)
        body.insert(0, "0");
      while ((whole -= run) > 0) body.insert(whole, 1, grouping);
    }
    return padded(head, body, usual);
  }
};

std::string upper(std::string text) {
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return text;
}

std::string integer_text(const Element& element, const Specification& format) {
  format.require_type("bcdnoxX", "int");
  if (format.precision >= 0) invalid("Precision not allowed in integer format specifier");
  if (format.type == 'c') invalid("the format code 'c' cannot be compiled");
  const char type = format.type == 'X' ? 'x' : format.type;
  const int base = type == 'b' ? 2 : type == 'o' ? 8 : type == 'x' ? 16 : 10;
  if (format.grouping == ',' && base != 10) invalid("Cannot specify ',' in this base");
  std::array<char, 64> buffer{};
  const std::string body(buffer.begin(),
                         std::to_chars(buffer.begin(), buffer.end(), element.magnitude, base).ptr);
  return format.number(
      element.negative, format.alternate && base != 10 ? std::string{'0', format.type} : "",
      format.type == 'X' ? upper(body) : body, std::ssize(body), base == 10 ? 3 : 4);
}

/// A magnitude's digits. `whole` says that one which has no fraction still shows its point.
std::string magnitude(double size, const Specification& format, bool whole) {
  const int places = format.precision < 0 ? 6 : format.precision;
  const char style = static_cast<char>(format.type | 0x20);
  std::string text;
  if (format.type == '%') {
    text = digits(100 * size, false, 'f', places);
  } else if (style == 'f' || style == 'e' || !std::isfinite(size)) {
    text = digits(size, false, style, places);
  } else if (format.type == 0 && format.precision < 0) {
    text = shortest(size, false);
  } else {
    const int count = std::max(places, 1);
    const int exponent = exponent_of(digits(size, false, 'e', count - 1));
    const bool plain = exponent >= -4 && exponent < count - (whole ? 1 : 0);
    text = digits(size, false, plain ? 'f' : 'e', count - 1 - (plain ? exponent : 0));
    const std::size_t end = std::min(text.find('e'), text.size());
    if (!format.alternate && text.find('.') != text.npos) {
      const std::size_t last = text.find_last_not_of('0', end - 1);
      const std::size_t cut = text[last] == '.' ? last : last + 1;
      text.erase(cut, end - cut);
    }
  }
  if (whole) text = with_point(text);
  if (format.alternate && text.find_first_of(".n") == text.npos)
    text.insert(std::min(text.find('e'), text.size()), ".");
  if (format.type == '%') text += '%';
  return format.type >= 'A' && format.type <= 'Z' ? upper(text) : text;
}

std::string real(double value, const Specification& format, bool whole) {
  const std::string body = magnitude(std::abs(value), format, whole);
  const bool zero = std::isfinite(value) && body.find_first_of("123456789") >= body.find('e');
  const bool negative =
      std::signbit(value) && !std::isnan(value) && !(zero && format.unsigned_zero);
  const std::size_t leading = std::min(body.find_first_not_of("0123456789"), body.size());
  return format.number(negative, "", body, Int(leading), 3);
}

std::string complex(const Element& element, const Specification& format) {
  format.require_type("eEfFgGn", "complex");
  if (format.fill == "0" || format.align == '=')
    invalid("Zero padding is not allowed in complex format specifier");
  Specification part = format;
  part.width = 0;
  const bool bare = format.type == 0 && element.real == 0 && !std::signbit(element.real);
  std::string text = bare ? "" : real(element.real, part, false);
  if (!bare) part.sign = '+';
  text += real(element.imag, part, false) + "j";
  return format.padded("", format.type == 0 && !bare ? "(" + text + ")" : text, '>');
}

}  // namespace

Element Element::of(const triode_value& array, Int offset) {
  const int type = array.dtype;
  const auto part = [&](Int k) {
    return type == f32 || type == c64 ? static_cast<const float*>(array.data)[k]
                                      : static_cast<const double*>(array.data)[k];
  };
  switch (type) {
    case i8: return read<std::int8_t>(type, array.data, offset);
    case i16: return read<std::int16_t>(type, array.data, offset);
    case i32: return read<std::int32_t>(type, array.data, offset);
    case i64: return read<std::int64_t>(type, array.data, offset);
    case u16: return read<std::uint16_t>(type, array.data, offset);
    case u32: return read<std::uint32_t>(type, array.data, offset);
    case u64: return read<std::uint64_t>(type, array.data, offset);
    case f32:
    case f64: return {.type = type, .real = part(offset)};
    case c64:
    case c128: return {.type = type, .real = part(2 * offset), .imag = part(2 * offset + 1)};
    default: return read<std::uint8_t>(type, array.data, offset);
  }
}

std::string type_name(int type) {
  static constexpr std::array names{"bool",    "int8",      "int16",     "int32",  "int64",
                                    "uint8",   "uint16",    "uint32",    "uint64", "float32",
                                    "float64", "complex64", "complex128"};
  return names.at(type);
}

std::string digits(double value, bool single, char style, int places) {
  if (std::isnan(value)) return "nan";
  const auto notation = style == 'f' ? std::chars_format::fixed : std::chars_format::scientific;
  std::string text(400 + std::size_t(std::max(places, 0)), '\0');
  char *const begin = text.data(), *const end = begin + text.size();
  const auto written = places >= 0 ? std::to_chars(begin, end, value, notation, places)
                       : single    ? std::to_chars(begin, end, static_cast<float>(value), notation)
                                   : std::to_chars(begin, end, value, notation);
  text.resize(written.ptr - begin);
  return text;
}

std::string str(const Element& element) {
  if (element.type == b8) return element.magnitude != 0 ? "True" : "False";
  if (!element.is_inexact())
    return (element.negative ? "-" : "") + std::to_string(element.magnitude);
  const std::string real = shortest(element.real, element.is_single());
  if (!element.is_complex()) return with_point(real);
  const std::string imag = shortest(element.imag, element.is_single()) + "j";
  return real == "0" ? imag : "(" + real + with_sign(imag) + ")";
}

std::string numpy_repr(const Element& element) {
  const std::string text = str(element);
  if (element.type == b8) return "np." + text + "_";
  return "np." + type_name(element.type) + (text.starts_with('(') ? text : "(" + text + ")");
}

std::string formatted(const Element& element, std::string_view specification) {
  Element wide = element;
  if (wide.is_inexact()) wide.type = wide.is_complex() ? c128 : f64;
  if (specification.empty()) return str(wide);
  const Specification format(specification);
  if (element.is_complex()) return complex(element, format);
  if (!element.is_inexact() && (format.type == 0 || !std::strchr("eEfFgG%", format.type)))
    return integer_text(element, format);
  format.require_type("eEfFgGn%", "float");
  return real(element.real, format, format.type == 0);
}

std::string formatted(const std::string& text, std::string_view specification) {
  const Specification format(specification);
  format.require_type("s", "str");
  if (format.sign != 0 || format.alternate || format.grouping != 0 || format.align == '=')
    invalid("Invalid format specifier '" + std::string(specification) + "' for a string");
  return format.padded(
      "", format.precision < 0 ? text : text.substr(0, size_of_first(text, format.precision)), '<');
}

}  // namespace triode::runtime
