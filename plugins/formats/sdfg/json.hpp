// The JSON of an SDFG, whose writers leave out whatever has its default value.

#pragma once

#include <nlohmann/json.hpp>

namespace triode::sdfg {

using Json = nlohmann::json;

/// Null if it is absent.
inline const Json& field(const Json& object, const char* key) {
  static const Json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

inline const Json& attribute(const Json& object, const char* key) {
  return field(field(object, "attributes"), key);
}

/// Of a string, a number, a code block, or a bound that has an exact and an approximate form.
inline std::string text(const Json& value, const char* otherwise = "") {
  if (value.is_object())
    return text(field(value, value.contains("main") ? "main" : "string_data"), otherwise);
  if (value.is_boolean()) return value == true ? "True" : "False";
  return value.is_null() ? otherwise : value.is_string() ? value.get<std::string>() : value.dump();
}

inline std::string type_of(const Json& object) { return text(field(object, "type")); }

/// An id, which is a string as often as a number. -1 if it is null.
inline int id_in(const Json& value) {
  return value.is_string() ? std::stoi(value.get<std::string>())
         : value.is_null() ? -1
                           : value.get<int>();
}

}  // namespace triode::sdfg
