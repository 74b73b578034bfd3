#pragma once

#include <nlohmann/json.hpp>

#include <triode/plugin/recipe.hpp>
#include <triode/profile.hpp>

#include "command.hpp"

namespace triode::driver {

using Json = nlohmann::ordered_json;

Json to_json(const Span& span);
/// The message, and then the notes.
Json to_json(const Diagnostic& diagnostic);
Json to_json(const Candidate& match);
/// Without its events.
Json to_json(const Profile& profile);

/// File names need not be UTF-8.
inline void say_json(const Json& document) {
  say("{}", document.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace triode::driver
