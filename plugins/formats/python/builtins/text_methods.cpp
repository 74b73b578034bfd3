// The methods of a string that is known when compiling.

#include "../evaluator/evaluator.hpp"
#include "builtins.hpp"
#include "text.hpp"

namespace triode::python {
namespace {

using Given = std::span<const Value>;

/// Python's rules for case, digits and spaces know all of Unicode.
std::string ascii_text(Evaluator& e, const Value& value) {
  std::string text = fixed_text(e, value);
  if (std::ranges::any_of(text, [](char c) { return (c & 0x80) != 0; }))
    e.refuse("this method is compiled only for ASCII text; call it outside");
  return text;
}

std::string separator_in(Evaluator& e, const Value& value) {
  std::string separator = fixed_text(e, value);
  if (separator.empty()) e.refuse("an empty separator cannot be compiled");
  return separator;
}

/// The argument is one string, or a tuple of them.
Value has_affix(Evaluator& e, Given a, bool at_start) {
  const std::string text = fixed_text(e, a[0]);
  const auto fits = [&](const Value& affix) {
    return at_start ? text.starts_with(fixed_text(e, affix)) : text.ends_with(fixed_text(e, affix));
  };
  return Value::boolean(
      Sym::truth(a[1].items() ? std::ranges::any_of(*a[1].items(), fits) : fits(a[1])));
}

Value with_case(Evaluator& e, const Value& value, char from, char to) {
  std::string text = ascii_text(e, value);
  for (char& c : text)
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  return text;
}

std::vector<Value> parts_between(std::string_view text, std::string_view separator) {
  std::vector<Value> parts;
  for (std::size_t at = 0; (at = text.find(separator)) != std::string_view::npos;
       text.remove_prefix(at + separator.size()))
    parts.emplace_back(std::string(text.substr(0, at)));
  parts.emplace_back(std::string(text));
  return parts;
}

Value split_method(Evaluator& e, Given a) {
  return Value::sequence(Sequence::Kind::list,
                         parts_between(fixed_text(e, a[0]), separator_in(e, a[1])));
}

Value replace_method(Evaluator& e, Given a) {
  return e.call("str.join",
                {a[2], Value::tuple(parts_between(fixed_text(e, a[0]), separator_in(e, a[1])))});
}

Value partition_method(Evaluator& e, Given a) {
  const std::string text = fixed_text(e, a[0]), separator = separator_in(e, a[1]);
  const std::size_t at = std::min(text.find(separator), text.size());
  const std::size_t after = std::min(at + separator.size(), text.size());
  return Value::tuple(
      std::vector<Value>{text.substr(0, at), text.substr(at, after - at), text.substr(after)});
}

template <bool left, bool right>
Value strip_method(Evaluator& e, Given a) {
  std::string text = ascii_text(e, a[0]);
  const std::string any = a[1].is_none() ? " \t\n\v\f\r\x1c\x1d\x1e\x1f" : fixed_text(e, a[1]);
  if (right) text.erase(text.find_last_not_of(any) + 1);
  if (left) text.erase(0, text.find_first_not_of(any));
  return text;
}

Value is_digit_method(Evaluator& e, Given a) {
  const std::string text = ascii_text(e, a[0]);
  return Value::boolean(
      Sym::truth(!text.empty() && text.find_first_not_of("0123456789") == std::string::npos));
}

const std::map<std::string_view, Intrinsic> text_methods{
    {"str.lower", {"self", [](Evaluator& e, Given a) { return with_case(e, a[0], 'A', 'a'); }}},
    {"str.upper", {"self", [](Evaluator& e, Given a) { return with_case(e, a[0], 'a', 'A'); }}},
    {"str.startswith",
     {"self, prefix, /", [](Evaluator& e, Given a) { return has_affix(e, a, true); }}},
    {"str.endswith",
     {"self, suffix, /", [](Evaluator& e, Given a) { return has_affix(e, a, false); }}},
    {"str.split", {"self, sep=None", split_method}},
    {"str.replace", {"self, old, new, /", replace_method}},
    {"str.partition", {"self, sep, /", partition_method}},
    {"str.strip", {"self, chars=None, /", strip_method<true, true>}},
    {"str.lstrip", {"self, chars=None, /", strip_method<true, false>}},
    {"str.rstrip", {"self, chars=None, /", strip_method<false, true>}},
    {"str.isdigit", {"self", is_digit_method}},
};

}  // namespace

std::optional<Functions::Definition> text_method_definition(const std::string& qualified) {
  const auto found = text_methods.find(qualified);
  return found == text_methods.end() ? std::nullopt : std::optional(found->second.native());
}

}  // namespace triode::python
