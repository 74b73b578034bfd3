// The artefact cache: one content-addressed folder shared by every backend and process.
//
// An entry is a single file: the artefact, then a trailer holding the format version and a digest
// of the key and the artefact. Loaders of shared libraries ignore the trailer, so an entry can be
// opened where it lies. Entries appear by rename, and a damaged one counts as absent.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace triode {

/// A 128-bit digest of a list of fields.
/// They are delimited: ("ab", "c") differs from ("a", "bc").
class Digest {
 public:
  Digest& add(std::string_view field);
  std::string hex() const;

 private:
  std::uint64_t low_ = 0;
  std::uint64_t high_ = 0;
};

class Cache {
 public:
  Cache(std::string folder, std::uint64_t limit_bytes);

  /// The path of the verified entry, which now counts as recently used.
  std::optional<std::string> find(const Digest& key) const;

  /// Publishes an entry, then evicts the least recently used others until the limit holds.
  /// Returns its path, or nothing after a logged warning if the folder is unusable: full,
  /// read-only, or writable by another user.
  std::optional<std::string> store(const Digest& key, std::string_view artefact) const;

  /// What `probe` says of a tool that enters keys, such as a compiler's version. Where the tool is
  /// missing and `probe` throws Error, this gives what it last said, so that entries are still
  /// found.
  std::string identify(const std::string& tool, const std::function<std::string()>& probe) const;

  struct Usage {
    std::uint64_t entries = 0;
    std::uint64_t bytes = 0;
  };
  Usage usage() const;

  /// Removes what the cache has written, and nothing else.
  void clear() const;

 private:
  std::string folder_;
  std::uint64_t limit_bytes_;
};

}  // namespace triode
