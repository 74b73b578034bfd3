#include "document.hpp"

#include <charconv>
#include <cstring>
#include <fstream>

namespace triode::server {
namespace {

constexpr int most_depth = 1000;

bool is_too_deep(const std::string& text) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t k = 0; k < text.size() && depth <= most_depth; ++k) {
    const char c = text[k];
    if (c == '\\') ++k;
    if (c == '"') quoted = !quoted;
    if (!quoted) depth += (c == '[' || c == '{') - (c == ']' || c == '}');
  }
  return depth > most_depth;
}

}  // namespace

Json parse_json(const std::string& text, const std::string& what) {
  if (is_too_deep(text)) fail("{} is nested more than {} deep", what, most_depth);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    fail("{} is not JSON:{}", what, message.substr(message.find(']') + 1, 200));
  }
}

std::string dump(const Json& document, int indent) {
  return document.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void hand_over(const std::string& path, std::string_view text) {
  const std::string draft = path + '~';
  std::ofstream file(draft, std::ios::binary);
  if (!(file << text).flush() || std::rename(draft.c_str(), path.c_str()) != 0)
    fail("cannot write '{}': {}", path, std::strerror(errno));
}

const Json& member(const Json& object, const std::string& key) {
  static const Json null;
  return object.contains(key) ? object[key] : null;
}

std::string text_at(const Json& object, const std::string& key,
                    const std::optional<std::string>& otherwise) {
  const Json& value = member(object, key);
  if (value.is_null() && !otherwise) fail("'{}' is missing", key);
  if (value.is_null()) return *otherwise;
  if (!value.is_string()) fail("'{}' must be a string, not a JSON {}", key, value.type_name());
  return value;
}

std::int64_t integer_at(const Json& object, const std::string& key,
                        std::optional<std::int64_t> otherwise) {
  const Json& value = member(object, key);
  if (value.is_null() && !otherwise) fail("'{}' is missing", key);
  return value.is_null() ? *otherwise : integer_in(value, key);
}

Json list_at(const Json& object, const std::string& key) {
  const Json& value = member(object, key);
  if (value.is_null()) return Json::array();
  return value.is_array() ? value : Json::array({value});
}

std::int64_t integer_in(const Json& value, const std::string& what, std::int64_t least,
                        std::int64_t most) {
  const std::string text = value.is_string() ? value.get<std::string>() : dump(value);
  std::int64_t number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || stop != text.data() + text.size())
    fail("'{}' must be a whole number, not {}", what, dump(value).substr(0, 80));
  if (number < least || number > most)
    fail("'{}' must be from {} to {}, not {}", what, least, most, number);
  return number;
}

}  // namespace triode::server
