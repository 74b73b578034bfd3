// Each client's settings. Keys are paths, such as "execution/general/host".

#pragma once

#include "database.hpp"

namespace triode::server {

/// Every key, with the client's value or else the server's own.
Json preferences_of(Database& database, const std::string& client);

/// Stores all of the changes, or throws Error and stores none.
void set_preferences(Database& database, const std::string& client, const Json& changes);

/// As nested objects of plain values.
Json nested(const Json& preferences);
/// As a tree in which each key and each group has a `value` and a `meta`.
Json with_schema(const Json& preferences);

/// Sets the TRIODE_ variables that stand for them, for this process and its children.
void export_preferences(const Json& preferences);

}  // namespace triode::server
