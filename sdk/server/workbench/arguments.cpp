#include "arguments.hpp"

#include <cmath>
#include <random>

#include <triode/ir/prim.hpp>
#include <triode/profile.hpp>

#include "document.hpp"
#include "example.hpp"

namespace triode::server {
namespace {

constexpr double usual_elements = 1 << 20;
constexpr std::int64_t usual_count = 10;

bool is_in_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.' ||
         static_cast<unsigned char>(c) >= 0x80;
}

std::string trimmed(const std::string& text) {
  constexpr auto blanks = " \t\r\n";
  const std::size_t start = text.find_first_not_of(blanks);
  return start == std::string::npos ? ""
                                    : text.substr(start, text.find_last_not_of(blanks) + 1 - start);
}

/// The position after the string that starts at `at`.
std::size_t after_string(const std::string& text, std::size_t at) {
  for (std::size_t k = at + 1; k < text.size(); k += text[k] == '\\' ? 2 : 1)
    if (text[k] == text[at]) return k + 1;
  fail("the string {} lacks its closing quote", text.substr(at));
}

/// The position after the bracket, the string or the character that starts at `at`.
std::size_t after_item(const std::string& text, std::size_t at) {
  constexpr std::string_view opening = "([{";
  constexpr std::string_view closing = ")]}";
  std::vector<std::size_t> open;
  do {
    if (at == text.size())
      fail("'{}' lacks its closing bracket", trimmed(text.substr(open.back())));
    const char c = text[at];
    if (opening.find(c) != std::string::npos) open.push_back(at);
    if (const std::size_t kind = closing.find(c); kind != std::string::npos) {
      if (open.empty() || text[open.back()] != opening[kind])
        fail("the '{}' at the end of '{}' closes no bracket of its kind", std::string(1, c),
             trimmed(text.substr(0, at + 1)));
      open.pop_back();
    }
    at = c == '"' || c == '\'' ? after_string(text, at) : at + 1;
  } while (!open.empty());
  return at;
}

/// At the commas and line ends that no bracket or string encloses.
std::vector<std::string> items_in(const std::string& text) {
  std::vector<std::string> items;
  for (std::size_t start = 0, at = 0; at <= text.size();) {
    if (at < text.size() && text[at] != ',' && text[at] != '\n') {
      at = after_item(text, at);
      continue;
    }
    items.push_back(trimmed(text.substr(start, at - start)));
    start = ++at;
  }
  std::erase(items, "");
  return items;
}

std::optional<Scalar> number_in(std::string text) {
  std::erase(text, ' ');
  return driver::read_scalar(text);
}

/// "float64[512, 512]" or "float32(0.1)", if that is what starts at `at`, which then moves past it.
std::optional<Tensor> typed_value(const std::string& text, std::size_t& at) {
  const auto end_of_word = std::find_if_not(text.begin() + at, text.end(), is_in_word);
  const std::optional<DType> dtype = parse_dtype({text.begin() + at, end_of_word}, dtype_count);
  const std::size_t bracket = text.find_first_not_of(' ', end_of_word - text.begin());
  if (!dtype || bracket == std::string::npos || (text[bracket] != '[' && text[bracket] != '('))
    return std::nullopt;
  const std::size_t end = after_item(text, bracket);
  const std::string inside = text.substr(bracket + 1, end - bracket - 2);
  const std::string whole = text.substr(at, end - at);
  if (text[bracket] == '(') {
    const std::optional<Scalar> number = number_in(inside);
    if (!number) return std::nullopt;
    return at = end, Tensor::of(number->cast(*dtype));
  }
  std::vector<std::int64_t> shape;
  for (const std::string& extent : items_in(inside))
    shape.push_back(integer_in(extent, format("an extent of {}", whole), 0, INT32_MAX));
  return at = end, driver::blank(*dtype, shape);
}

/// Each typed value in the text becomes a parameter.
Described::Expression expression(const std::string& name, const std::string& text) {
  Described::Expression made{name, "", {}};
  std::string body;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at;
    if (const std::optional<Tensor> value = typed_value(text, at)) {
      body +=
          made.parameters.emplace_back(format("_given{}", made.parameters.size()), *value).first;
      continue;
    }
    at = text[at] == '"' || text[at] == '\''
             ? after_string(text, at)
             : std::find_if_not(text.begin() + at, text.end(), is_in_word) - text.begin();
    body += text.substr(start, (at = std::max(at, start + 1)) - start);
  }
  const auto declared = [](const auto& parameter) { return ", " + parameter.first; };
  made.lambda = format("lambda np{}: ({})", join(made.parameters, "", declared), body);
  return made;
}

/// A symbol is as large as the array of highest rank that has it allows.
std::int64_t usual_value(const Symbol& symbol, const Program& program) {
  int rank = 0;
  for (const Parameter& parameter : program.parameters)
    if (const auto* array = std::get_if<Container>(&parameter))
      if (array->symbols().contains(symbol)) rank = std::max(rank, array->rank());
  return rank == 0 ? usual_count : std::llround(std::pow(usual_elements, 1.0 / rank));
}

}  // namespace

Described::Described(const std::string& text) {
  for (const std::string& item : items_in(text)) {
    const std::size_t sign = item.find_first_of("=:");
    const std::string name = trimmed(item.substr(0, sign));
    if (sign == std::string::npos || name.empty() || !std::ranges::all_of(name, is_in_word))
      fail("each argument needs its name, as in 'u = float64[512, 512]', and '{}' has none", item);
    const std::string value = trimmed(item.substr(sign + 1));
    if (value.empty()) fail("'{}' has no value", name);
    if (has(name)) fail("'{}' is given twice", name);
    std::size_t end = 0;
    const std::optional<Tensor> typed = typed_value(value, end);
    if (const std::optional<Scalar> number = number_in(value)) {
      plain.emplace_back(name, Tensor::of(*number));
    } else if (typed && end == value.size()) {
      plain.emplace_back(name, *typed);
    } else {
      expressions.push_back(expression(name, value));
    }
  }
}

bool Described::has(const std::string& name) const {
  return find(plain, name) != nullptr ||
         std::ranges::count(expressions, name, &Expression::name) > 0;
}

Described Described::filled() const {
  Described copy = *this;
  std::uint64_t seed = 0;
  for (auto& [name, tensor] : copy.plain) tensor = seeded(tensor, seed++);
  for (Expression& one : copy.expressions)
    for (auto& [name, tensor] : one.parameters) tensor = seeded(tensor, seed++);
  return copy;
}

std::string print_arguments(const NamedTensors& arguments) {
  return join(arguments, ", ", [](const auto& argument) {
    const Tensor& tensor = argument.second;
    const std::string type = numpy_name(tensor.dtype);
    if (tensor.rank() > 0) return format("{} = {}[{}]", argument.first, type, join(tensor.shape));
    const Scalar value = Scalar::load(tensor.dtype, tensor.data);
    return python_type(tensor.dtype) == tensor.dtype
               ? format("{} = {}", argument.first, value)
               : format("{} = {}({})", argument.first, type, value);
  });
}

void complete(NamedTensors& arguments, const Program& program) {
  SymbolValues values = typical_values({.parameters = program.parameters}, arguments);
  for (const Parameter& parameter : program.parameters) {
    const auto* symbol = std::get_if<Symbol>(&parameter);
    if (symbol != nullptr && values.emplace(*symbol, usual_value(*symbol, program)).second)
      arguments.emplace_back(symbol->name(), Tensor::of(Scalar::of(values.at(*symbol))));
  }
  for (const Parameter& parameter : program.parameters) {
    const auto* array = std::get_if<Container>(&parameter);
    if (array == nullptr || find(arguments, array->name()) != nullptr) continue;
    std::vector<std::int64_t> shape;
    for (const Sym& extent : array->shape())
      shape.push_back(std::max<std::int64_t>(
          extent.evaluate([&](const Symbol& symbol) { return values.at(symbol); }), 0));
    arguments.emplace_back(array->name(), shape.empty()
                                              ? Tensor::of(Scalar::of(1.0).cast(array->dtype()))
                                              : driver::blank(array->dtype(), shape));
  }
}

Tensor seeded(const Tensor& outline, std::uint64_t seed) {
  if (outline.rank() == 0) return outline.clone();
  Tensor tensor = Tensor::zeros(outline.dtype, outline.shape);
  std::mt19937_64 source(seed);
  std::uniform_real_distribution<double> number(0.5, 1.5);
  const std::int64_t size = size_of(tensor.dtype);
  for (std::int64_t k = 0, count = tensor.size(); k < count; ++k)
    Scalar::of(is_inexact(tensor.dtype) ? number(source) : std::floor(number(source)))
        .cast(tensor.dtype)
        .store(tensor.as<char>() + k * size);
  return tensor;
}

}  // namespace triode::server
