#include "inputs.hpp"

#include <charconv>

#include <triode/ir/prim.hpp>
#include <triode/support/files.hpp>

#include "command.hpp"

namespace triode::driver {
namespace {

using Named = NamedTensors::value_type;

/// Nothing if `text` is some other kind of thing.
template <class Number>
std::optional<Scalar> read_number(std::string_view text) {
  const char* const end = text.data() + text.size();
  Number number{};
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error == std::errc::invalid_argument || stop != end) return std::nullopt;
  if (error != std::errc{}) misuse("the number {} does not fit in 64 bits", text);
  return Scalar::of(number);
}

Named define(const std::string& definition) {
  const std::size_t sign = definition.find('=');
  if (sign == 0 || sign == std::string::npos) misuse("-D takes NAME=VALUE, not '{}'", definition);
  const std::optional<Scalar> value = read_scalar(definition.substr(sign + 1));
  if (!value) misuse("-D {}: the value must be an int, a float, True or False", definition);
  return {definition.substr(0, sign), Tensor::of(*value)};
}

void erase(ReadOptions& reading, const std::string& name) {
  std::erase_if(reading.inputs, [&](const Named& earlier) { return earlier.first == name; });
  reading.spares.erase(name);
}

void set(ReadOptions& reading, const Named& input) {
  erase(reading, input.first);
  reading.inputs.push_back(input);
}

void load(ReadOptions& reading, const Source& source, const Portion& portion) {
  const auto own = [&](const std::string&, const Tensor& outline) {
    return portion ? portion(source.name, outline) : Sharding();
  };
  if (!source.name.empty()) return set(reading, {source.name, read_npy(source.path, own)});
  const auto unreadable = [&](const std::string& name, const std::string& problem) {
    erase(reading, name);
    reading.spares[name] = problem;
  };
  for (const Named& member : read_npz(source.path, portion, unreadable)) {
    set(reading, member);
    reading.spares[member.first] = "";
  }
}

}  // namespace

std::optional<Scalar> read_scalar(std::string_view text) {
  if (text == "True" || text == "False") return Scalar::of(text == "True");
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::optional<Scalar> integer = read_number<std::int64_t>(text);
  return integer ? integer : read_number<double>(text);
}

const Tensor* find(const NamedTensors& arguments, const std::string& name) {
  const auto found = std::ranges::find(arguments, name, &NamedTensors::value_type::first);
  return found == arguments.end() ? nullptr : &found->second;
}

/// A path may hold '=' too, as in runs/n=3/in.npz.
Source parse_source(const std::string& text) {
  const std::size_t sign = text.find_first_of("=/");
  const bool named = sign != 0 && sign != std::string::npos && text[sign] == '=';
  if (named && extension_of(text) != "npz") return {text.substr(0, sign), text.substr(sign + 1)};
  if (extension_of(text) == "npy") misuse("an .npy file needs a name: --input NAME={}", text);
  return {"", text};
}

ReadOptions gather_inputs(const std::vector<std::string>& sources,
                          const std::vector<std::string>& definitions, const Portion& portion) {
  // Parsed first, so that a slip shows before large files are read.
  NamedTensors scalars;
  for (const std::string& definition : definitions) scalars.push_back(define(definition));
  ReadOptions reading;
  for (const std::string& source : sources) load(reading, parse_source(source), portion);
  for (const Named& scalar : scalars) set(reading, scalar);
  return reading;
}

}  // namespace triode::driver
