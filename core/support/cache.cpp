// The folder holds entries, named KEY.entry, and drafts of them, named KEY.draft-XXXXXX. What is
// known of a tool is in KEY.tool, which has the form of an entry and is never evicted.
//
// Nothing is locked. An entry is never changed in place, so a reader sees an old one or a new one,
// and a file that vanishes meanwhile is a miss. Nothing is synced either: what a crash leaves
// incomplete fails its digest.

#include <triode/support/cache.hpp>

#include <fcntl.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include <triode/support/diagnostic.hpp>
#include <triode/support/log.hpp>

#include "descriptor.hpp"

namespace triode {
namespace {

namespace fs = std::filesystem;
using detail::checked;
using detail::Descriptor;
using Clock = fs::file_time_type::clock;

constexpr int format_version = 1;
constexpr std::size_t key_length = 32;
constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr std::string_view entry_suffix = ".entry";
constexpr std::string_view tool_suffix = ".tool";
constexpr std::string_view draft_suffix = ".draft-";
/// Writing takes moments, so an older draft has lost its process.
constexpr std::chrono::hours draft_lifetime{1};

std::string trailer(const Digest& key, std::string_view artefact) {
  return format("\ntriode-cache {} {}\n", format_version, Digest(key).add(artefact).hex());
}

/// Nothing if the entry is damaged.
std::optional<std::string> artefact_in(const Digest& key, std::string entry) {
  const std::size_t length = entry.size() - std::min(entry.size(), trailer({}, "").size());
  if (!entry.ends_with(trailer(key, std::string_view(entry).substr(0, length))))
    return std::nullopt;
  entry.resize(length);
  return entry;
}

std::string path_of(const std::string& folder, const Digest& key, std::string_view suffix) {
  return format("{}/{}{}", folder, key.hex(), suffix);
}

/// Whoever can write an entry can run code as its reader; the digest is no defence against that.
bool is_private(const struct stat& status) {
  return status.st_uid == ::geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

bool is_private_folder(const std::string& folder) {
  struct stat status {};
  if (::lstat(folder.c_str(), &status) != 0) return false;
  if (S_ISLNK(status.st_mode)) {
    // The owner of a link could point it elsewhere between the check and the use.
    if (status.st_uid != ::geteuid() && status.st_uid != 0) return false;
    if (::stat(folder.c_str(), &status) != 0) return false;
  }
  return S_ISDIR(status.st_mode) && is_private(status);
}

void create_folder(const fs::path& folder) {
  if (fs::is_directory(folder)) return;
  create_folder(folder.parent_path());
  if (::mkdir(folder.c_str(), 0700) == 0) return;
  if (errno != EEXIST) checked(-1);
  if (!fs::is_directory(folder)) throw std::system_error(ENOTDIR, std::generic_category());
}

/// Uses the clock, because the kernel's own stamps are too coarse to order quick successive uses.
void mark_used(const std::string& path) {
  std::error_code read_only;
  fs::last_write_time(path, Clock::now(), read_only);
}

/// Nothing unless the file is there, private and intact.
std::optional<std::string> read_artefact(const std::string& path, const Digest& key) {
  const int number = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (number < 0) return std::nullopt;
  try {
    const Descriptor file(number);
    const struct stat status = file.status();
    if (S_ISREG(status.st_mode) && is_private(status))
      if (std::optional<std::string> artefact = artefact_in(key, file.read_all())) return artefact;
    log::at(log::Level::info, "ignoring '{}': it is damaged or another user could write it", path);
  } catch (const std::system_error& error) {
    log::at(log::Level::info, "ignoring '{}': {}", path, error.code().message());
  }
  return std::nullopt;
}

void publish(const std::string& folder, const Digest& key, std::string_view suffix,
             std::string_view artefact) {
  std::string draft = path_of(folder, key, draft_suffix) + "XXXXXX";
  Descriptor file(::mkostemp(draft.data(), O_CLOEXEC));
  try {
    file.write_all(artefact);
    file.write_all(trailer(key, artefact));
    file.close();
    mark_used(draft);
    fs::rename(draft, path_of(folder, key, suffix));
  } catch (...) {
    ::unlink(draft.c_str());
    throw;
  }
}

struct File {
  std::string path;
  std::uint64_t bytes;
  fs::file_time_type used;
};

struct Listing {
  std::vector<File> entries;
  std::vector<File> tools;
  std::vector<File> drafts;
};

/// Takes only names that the cache would give, since the user may keep other things in its folder.
Listing list(const std::string& folder) {
  Listing listing;
  if (!is_private_folder(folder)) return listing;
  std::error_code error;
  for (fs::directory_iterator item(folder, error), end; item != end; item.increment(error)) {
    const std::string name = item->path().filename();
    if (name.find_first_not_of(hex_digits) != key_length) continue;
    std::error_code gone;
    File file{item->path(), item->file_size(gone), {}};
    if (!gone) file.used = item->last_write_time(gone);
    if (gone) continue;
    const std::string_view suffix = std::string_view(name).substr(key_length);
    if (suffix == entry_suffix) {
      listing.entries.push_back(std::move(file));
    } else if (suffix == tool_suffix) {
      listing.tools.push_back(std::move(file));
    } else if (suffix.starts_with(draft_suffix)) {
      listing.drafts.push_back(std::move(file));
    }
  }
  return listing;
}

std::uint64_t total_bytes(const std::vector<File>& files) {
  std::uint64_t bytes = 0;
  for (const File& file : files) bytes += file.bytes;
  return bytes;
}

void remove_abandoned(const std::vector<File>& drafts) {
  for (const File& draft : drafts)
    if (draft.used < Clock::now() - draft_lifetime) ::unlink(draft.path.c_str());
}

void evict(std::vector<File>& entries, std::uint64_t limit_bytes, const std::string& kept) {
  std::uint64_t bytes = total_bytes(entries);
  std::ranges::sort(entries, {}, &File::used);
  for (const File& entry : entries) {
    if (bytes <= limit_bytes) break;
    if (entry.path == kept) continue;
    ::unlink(entry.path.c_str());
    bytes -= entry.bytes;
  }
}

std::nullopt_t unusable(const std::string& folder, std::string_view reason) {
  log::at(log::Level::warn, "cannot cache in '{}': {}; set TRIODE_CACHE_DIR to another folder",
          folder, reason);
  return std::nullopt;
}

}  // namespace

Digest& Digest::add(std::string_view field) {
  // Hashing each field on its own is what delimits them.
  const XXH128_hash_t own = XXH3_128bits(field.data(), field.size());
  const std::array<std::uint64_t, 4> chain{low_, high_, own.low64, own.high64};
  const XXH128_hash_t next = XXH3_128bits(chain.data(), sizeof chain);
  low_ = next.low64;
  high_ = next.high64;
  return *this;
}

std::string Digest::hex() const {
  std::string text;
  for (const std::uint64_t half : {high_, low_})
    for (int shift = 60; shift >= 0; shift -= 4) text += hex_digits[(half >> shift) & 15];
  return text;
}

Cache::Cache(std::string folder, std::uint64_t limit_bytes)
    : folder_(std::move(folder)), limit_bytes_(limit_bytes) {
  // Anchored now, because the host may change directory. On failure it is empty, and unusable.
  std::error_code error;
  folder_ = fs::absolute(folder_, error);
  // A final slash would make lstat see through a link.
  while (folder_.size() > 1 && folder_.ends_with('/')) folder_.pop_back();
}

std::optional<std::string> Cache::find(const Digest& key) const {
  if (!is_private_folder(folder_)) return std::nullopt;
  std::string path = path_of(folder_, key, entry_suffix);
  if (!read_artefact(path, key)) return std::nullopt;
  mark_used(path);
  return path;
}

std::string Cache::identify(const std::string& tool,
                            const std::function<std::string()>& probe) const {
  const Digest key = Digest().add(tool);
  const std::optional<std::string> known =
      is_private_folder(folder_) ? read_artefact(path_of(folder_, key, tool_suffix), key)
                                 : std::nullopt;
  std::string identity;
  try {
    identity = probe();
  } catch (const Error&) {
    if (known) return *known;
    throw;
  }
  try {
    if (identity == known || folder_.empty()) return identity;
    create_folder(folder_);
    if (is_private_folder(folder_)) publish(folder_, key, tool_suffix, identity);
  } catch (const std::system_error&) {
    // Storing an entry will say what is wrong with the folder.
  }
  return identity;
}

std::optional<std::string> Cache::store(const Digest& key, std::string_view artefact) const {
  if (folder_.empty()) return unusable(folder_, "no such folder");
  try {
    create_folder(folder_);
    if (!is_private_folder(folder_))
      return unusable(folder_, "it must belong to you and be writable by you alone (chmod go-w)");
    publish(folder_, key, entry_suffix, artefact);
  } catch (const std::system_error& error) {
    return unusable(folder_, error.code().message());
  }
  std::string path = path_of(folder_, key, entry_suffix);
  Listing listing = list(folder_);
  evict(listing.entries, limit_bytes_, path);
  remove_abandoned(listing.drafts);
  return path;
}

Cache::Usage Cache::usage() const {
  const std::vector<File> entries = list(folder_).entries;
  return {entries.size(), total_bytes(entries)};
}

void Cache::clear() const {
  const Listing listing = list(folder_);
  for (const File& entry : listing.entries) ::unlink(entry.path.c_str());
  for (const File& tool : listing.tools) ::unlink(tool.path.c_str());
  remove_abandoned(listing.drafts);
}

}  // namespace triode
