// JSON, as it comes from clients.

#pragma once

#include <nlohmann/json.hpp>

#include <triode/support/diagnostic.hpp>

namespace triode::server {

using Json = nlohmann::json;

/// Throws Error, naming `what`, unless it is JSON of a depth that can be copied and printed.
Json parse_json(const std::string& text, const std::string& what);
/// Bytes that are not UTF-8 are replaced.
std::string dump(const Json& document, int indent = -1);

/// For a file that only another process will read. It appears whole, but need not reach the disk.
void hand_over(const std::string& path, std::string_view text);

/// Null if there is no such member.
const Json& member(const Json& object, const std::string& key);

// These throw Error if the member is of another type, or is missing and has no default.
std::string text_at(const Json& object, const std::string& key,
                    const std::optional<std::string>& otherwise = {});
std::int64_t integer_at(const Json& object, const std::string& key,
                        std::optional<std::int64_t> otherwise = {});
/// A single value counts as a list of one, and a missing one as an empty list.
Json list_at(const Json& object, const std::string& key);

/// DIODE's clients send numbers as text, too.
std::int64_t integer_in(const Json& value, const std::string& what, std::int64_t least = INT64_MIN,
                        std::int64_t most = INT64_MAX);

}  // namespace triode::server
