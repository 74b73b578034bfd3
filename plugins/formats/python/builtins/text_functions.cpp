// The built-ins and methods that make text: print, str, format, `%` and so on.

#include <charconv>

#include "../evaluator/evaluator.hpp"
#include "builtins.hpp"
#include "text.hpp"

namespace triode::python {
namespace {

using Args = std::span<const Value>;

/// Removes the longest start of `text` that consists of those characters, and returns it.
std::string take(std::string_view& text, std::string_view any) {
  const std::size_t size = std::min(text.find_first_not_of(any), text.size());
  return std::string(std::exchange(text, text.substr(size)).substr(0, size));
}

/// The same for what comes before the first of those characters.
std::string take_until(std::string_view& text, std::string_view any) {
  const std::size_t size = std::min(text.find_first_of(any), text.size());
  return std::string(std::exchange(text, text.substr(size)).substr(0, size));
}

bool skip(std::string_view& text, std::string_view start) {
  const bool found = text.starts_with(start);
  if (found) text.remove_prefix(start.size());
  return found;
}

constexpr std::string_view decimal = "0123456789";

/// One conversion of `%`, from just after the sign, as the format specification that equals it.
Value conversion(Evaluator& e, std::string_view& rest, const std::function<Value()>& next) {
  const auto amount = [&] {
    return skip(rest, "*") ? fixed_text(e, formatted(e, next())) : take(rest, decimal);
  };
  const std::string flags = take(rest, "-+ 0#");
  const auto flag = [&](char c) { return flags.find(c) != std::string::npos; };
  const std::string width = amount();
  const std::string precision = skip(rest, ".") ? ".0" + amount() : "";
  take(rest, "hlL");
  if (rest.empty()) e.raise("ValueError", "incomplete format");
  const char type = std::exchange(rest, rest.substr(1)).front();
  if (type == 's' || type == 'r')
    return formatted(e, next(), type,
                     (width.empty() ? ""
                      : flag('-')   ? "<"
                                    : ">") +
                         width + precision);

  const bool whole = std::string_view("diuoxX").find(type) != std::string::npos;
  if (whole ? !precision.empty() : std::string_view("eEfFgG").find(type) == std::string::npos)
    e.refuse("the conversion '%{}{}' cannot be compiled; use an f-string", precision, type);
  std::string specification = flag('-') ? "<" : "";
  specification += flag('+') ? "+" : flag(' ') ? " " : "";
  specification += std::string(flag('#') ? "#" : "") + (flag('0') && !flag('-') ? "0" : "");
  specification += width + precision + (type == 'i' || type == 'u' ? 'd' : type);
  const Value value = e.present(next());
  if (is_text(value)) e.raise("TypeError", "a real number is required, not str");
  const bool ready = whole && value.as<Number>() && is_integer(value.as<Number>()->dtype());
  return formatted(e, ready ? value : e.call(whole ? "builtins.int" : "builtins.float", {value}), 0,
                   specification);
}

/// str.format
class Template {
 public:
  Template(Evaluator& evaluator, Value positional, Value named)
      : e_(evaluator), positional_(std::move(positional)), named_(std::move(named)) {}

  /// Stops after the closing brace, if it is a field's specification.
  Value fill(std::string_view& rest, bool specification) {
    std::vector<Value> parts;
    while (true) {
      parts.emplace_back(take_until(rest, "{}"));
      if (specification ? skip(rest, "}") : rest.empty()) return concatenated(e_, parts);
      if (!specification && (rest.starts_with("{{") || rest.starts_with("}}"))) {
        parts.emplace_back(std::string{std::exchange(rest, rest.substr(2)).front()});
      } else {
        require(skip(rest, "{"));
        parts.push_back(field(rest));
      }
    }
  }

 private:
  void require(bool sound) {
    if (!sound) e_.raise("ValueError", "the format string is malformed");
  }

  static Value key(const std::string& name) {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
    return error == std::errc() && *end == '\0' ? Value::integer(number) : Value(name);
  }

  Value field(std::string_view& rest) {
    const std::string name = take_until(rest, ".[!:}");
    const Value which = name.empty() ? Value::integer(next_++) : key(name);
    Value value = e_.subscript(which.as<Number>() ? positional_ : named_, which);
    while (rest.starts_with('.') || rest.starts_with('[')) {
      if (skip(rest, ".")) {
        value = e_.attribute(value, take_until(rest, ".[!:}"));
      } else {
        skip(rest, "[");
        value = e_.subscript(value, key(take_until(rest, "]")));
        require(skip(rest, "]"));
      }
    }
    const char conversion = skip(rest, "!s") ? 's' : skip(rest, "!r") ? 'r' : '\0';
    if (skip(rest, ":")) return formatted(e_, value, conversion, fixed_text(e_, fill(rest, true)));
    require(skip(rest, "}"));
    return formatted(e_, value, conversion);
  }

  Evaluator& e_;
  Value positional_;
  Value named_;
  std::int64_t next_ = 0;
};

Value format_method(Evaluator& e, Args a) {
  const std::string pattern = fixed_text(e, a[0]);
  std::string_view rest = pattern;
  return Template(e, a[1], a[2]).fill(rest, false);
}

Value join_method(Evaluator& e, Args a) {
  std::vector<Value> parts;
  for (const Value& item : e.unpack(a[1])) {
    if (!is_text(item)) e.wrong_type(item, "is not a string");
    if (!parts.empty()) parts.push_back(a[0]);
    parts.push_back(item);
  }
  return concatenated(e, parts);
}

Value print_function(Evaluator& e, Args a) {
  if (!a[3].is_none()) e.refuse("print() cannot be compiled with a file; leave it out");
  for (const Value& text : a.subspan(1, 2))
    if (!text.is_none() && !is_text(text)) e.wrong_type(text, "is not a string");
  print(e, *a[0].items(), a[1].is_none() ? std::string(" ") : a[1],
        a[2].is_none() ? std::string("\n") : a[2], e.truth(a[4]) != Expr::condition(0));
  return {};
}

Value padded(Evaluator& e, Args a, const char* side) {
  return formatted(e, a[0], 0, fixed_text(e, a[2]) + side + fixed_text(e, formatted(e, a[1])));
}

const std::map<std::string_view, Intrinsic> text_intrinsics{
    {"builtins.print", {"*items, sep=None, end=None, file=None, flush=False", print_function}},
    {"builtins.str", {"object=''", [](Evaluator& e, Args a) { return formatted(e, a[0]); }}},
    {"builtins.repr", {"obj, /", [](Evaluator& e, Args a) { return formatted(e, a[0], 'r'); }}},
    {"builtins.format",
     {"value, format_spec='', /",
      [](Evaluator& e, Args a) { return formatted(e, a[0], 0, fixed_text(e, a[1])); }}},
    {"str.format", {"self, /, *args, **kwargs", format_method}},
    {"str.join", {"self, iterable, /", join_method}},
    {"str.ljust",
     {"self, width, fillchar=' ', /", [](Evaluator& e, Args a) { return padded(e, a, "<"); }}},
    {"str.rjust",
     {"self, width, fillchar=' ', /", [](Evaluator& e, Args a) { return padded(e, a, ">"); }}},
};

}  // namespace

std::string fixed_text(Evaluator& evaluator, const Value& value) {
  const Value text = spelt_out(evaluator, value);
  if (!text.as<std::string>()) evaluator.wrong_type(value, "is not a fixed string");
  return *text.as<std::string>();
}

Value interpolated(Evaluator& evaluator, const std::string& pattern, const Value& values) {
  const std::vector<Value> items =
      values.items() && !is_list(values) ? *values.items() : std::vector{values};
  std::size_t used = 0;
  std::vector<Value> parts;
  for (std::string_view rest = pattern;
       parts.emplace_back(take_until(rest, "%")), skip(rest, "%");) {
    if (skip(rest, "%")) {
      parts.emplace_back(std::string("%"));
    } else if (skip(rest, "(")) {
      Value item = evaluator.subscript(values, take_until(rest, ")"));
      skip(rest, ")");
      parts.push_back(conversion(evaluator, rest, [&] { return item; }));
    } else {
      parts.push_back(conversion(evaluator, rest, [&] {
        if (used == items.size())
          evaluator.raise("TypeError", "not enough arguments for format string");
        return items[used++];
      }));
    }
  }
  if (used < items.size() && !values.as<Dict>())
    evaluator.raise("TypeError", "not all arguments converted during string formatting");
  return concatenated(evaluator, parts);
}

std::optional<Functions::Definition> text_definition(const std::string& qualified) {
  const auto found = text_intrinsics.find(qualified);
  return found == text_intrinsics.end() ? text_method_definition(qualified)
                                        : std::optional(found->second.native());
}

}  // namespace triode::python
