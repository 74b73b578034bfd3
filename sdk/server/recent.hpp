// What a worker has made lately. A client comes back to one program again and again, and proofs
// about the very same symbols are remembered too.

#pragma once

#include <list>

#include <triode/support/cache.hpp>

namespace triode::server {

/// The value for `key`, from `make` unless it is among the last few of its type.
template <class Value, class Make>
Value recent(const Digest& key, const Make& make) {
  constexpr std::size_t most = 8;
  static std::list<std::pair<std::string, Value>> values;
  const std::string name = key.hex();
  for (const auto& [known, value] : values)
    if (known == name) return value;
  values.emplace_front(name, make());
  if (values.size() > most) values.pop_back();
  return values.front().second;
}

}  // namespace triode::server
