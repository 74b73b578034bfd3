#include <triode/support/files.hpp>

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <tuple>

#include "descriptor.hpp"

namespace triode {
namespace {

namespace fs = std::filesystem;
using detail::checked;
using detail::Descriptor;
using Writer = std::function<void(const std::string&)>;

constexpr int max_links = 40;

std::string make_folder(const fs::path& prefix) {
  std::string name = prefix.string() + "XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) checked(-1);
  return name;
}

void remove_folder(const std::string& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

/// The descriptor of this process that `path` names, as /dev/fd/1 does.
std::optional<int> own_descriptor(const fs::path& path) {
  const std::string name = path.filename();
  int number = 0;
  if (std::from_chars(name.data(), name.data() + name.size(), number).ec != std::errc{}) return {};
  std::error_code absent;
  if (!fs::equivalent(path.parent_path(), "/proc/self/fd", absent)) return {};
  return number;
}

/// Unlike fs::canonical, this follows a dangling link, and stops short of the file that standard
/// output was redirected to.
fs::path follow_links(fs::path path) {
  for (int links = 0; !own_descriptor(path) && fs::is_symlink(path); ++links) {
    if (links == max_links) throw std::system_error(ELOOP, std::generic_category());
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

/// A device or pipe cannot be replaced. Writers may seek and may fail, so it gets a finished copy.
void stream(const Descriptor& target, const fs::path& name, const Writer& write) {
  const TemporaryFolder folder;
  const fs::path draft = folder.path() / name;
  write(draft);
  const Descriptor source(::open(draft.c_str(), O_RDONLY | O_CLOEXEC));
  std::fflush(stdout);
  for (std::string block; source.read_some(block); block.clear()) target.write_all(block);
}

/// Readies `draft` to stand in for an existing file, which a crash must not turn into an empty one.
void inherit(const fs::path& draft, const struct stat& old) {
  const Descriptor file(::open(draft.c_str(), O_RDONLY | O_CLOEXEC));
  // Only root may give a file away, and some file systems have no permissions.
  if (::fchown(file.number(), old.st_uid, old.st_gid) != 0)
    std::ignore = ::fchown(file.number(), -1, old.st_gid);
  ::fchmod(file.number(), old.st_mode & 0777);
  checked(::fsync(file.number()));
}

/// The draft has a folder to itself, so it bears its final name and stays private until complete.
void swap_in(const fs::path& target, const struct stat* old, const Writer& write) {
  // Renaming asks only the folder's leave and would override a write-protected file.
  if (old != nullptr) checked(::faccessat(AT_FDCWD, target.c_str(), W_OK, AT_EACCESS));
  const std::string folder = make_folder(target.parent_path() / ".triode-");
  try {
    const fs::path draft = folder / target.filename();
    write(draft);
    if (old != nullptr) inherit(draft, *old);
    fs::rename(draft, target);
  } catch (...) {
    remove_folder(folder);
    throw;
  }
  remove_folder(folder);
}

void replace(const fs::path& target, const Writer& write) {
  struct stat old {};
  if (const auto number = own_descriptor(target)) {
    stream(Descriptor(::fcntl(*number, F_DUPFD_CLOEXEC, 0)), target.filename(), write);
  } else if (::stat(target.c_str(), &old) != 0) {
    swap_in(target, nullptr, write);
  } else if (S_ISREG(old.st_mode)) {
    swap_in(target, &old, write);
  } else {
    stream(Descriptor(::open(target.c_str(), O_WRONLY | O_CLOEXEC)), target.filename(), write);
  }
}

}  // namespace

std::string read_file(const std::string& path) {
  try {
    return Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC)).read_all();
  } catch (const std::system_error& error) {
    fail("cannot read '{}': {}", path, error.code().message());
  }
}

std::string extension_of(const std::string& path) {
  std::string extension = fs::path(path).extension();
  for (char& c : extension) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return extension.erase(0, 1);
}

void check_replaceable(const std::string& path, std::string_view what,
                       std::initializer_list<std::string_view> extensions,
                       std::initializer_list<std::string_view> marks) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent) || fs::is_empty(path, absent)) return;
  const fs::path target = follow_links(path);
  if (own_descriptor(target) || std::ranges::count(extensions, extension_of(target)) > 0) return;
  std::string start(64, '\0');
  std::ifstream(target, std::ios::binary).read(start.data(), std::ssize(start));
  if (std::ranges::none_of(marks, [&](std::string_view mark) { return start.starts_with(mark); }))
    fail("'{}' is not {}, and would be lost; name another file, or remove it first", path, what);
}

void replace_file(const std::string& path, const Writer& write) {
  try {
    replace(follow_links(fs::absolute(path)), write);
  } catch (const std::system_error& error) {
    fail("cannot write '{}': {}", path, error.code().message());
  }
}

void write_file(const std::string& path, std::string_view contents) {
  replace_file(path, [&](const std::string& draft) {
    Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
    file.write_all(contents);
    file.close();
  });
}

TemporaryFolder::TemporaryFolder() {
  const char* const chosen = std::getenv("TMPDIR");
  const std::string parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  try {
    path_ = make_folder(fs::absolute(parent) / "triode-");
  } catch (const std::system_error& error) {
    fail("cannot create a temporary folder in '{}': {}; set TMPDIR to another place", parent,
         error.code().message());
  }
}

TemporaryFolder::~TemporaryFolder() { remove_folder(path_); }

}  // namespace triode
