// Whole-file reading, and writing that either happens completely or not at all.

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <triode/support/diagnostic.hpp>

namespace triode {

/// Throws Error with the path and the cause.
std::string read_file(const std::string& path);

/// Reads text as people save it: a UTF-8 BOM is dropped, line ends become "\n", and a comment such
/// as `# coding: latin-1` on the first or second line is obeyed, and then says "utf-8".
std::shared_ptr<const SourceFile> read_source(const std::string& path);

/// For text that has already been decoded: makes such a comment say "utf-8".
std::string declared_utf8(std::string text);

/// In lower case and without the dot.
std::string extension_of(const std::string& path);

/// Throws Error if writing `what`, such as "a recipe", to `path` would destroy a file of another
/// kind. A file is of the same kind if it has one of the extensions or starts with one of the
/// marks.
void check_replaceable(const std::string& path, std::string_view what,
                       std::initializer_list<std::string_view> extensions,
                       std::initializer_list<std::string_view> marks);

/// Calls `write` with a temporary path beside `path`, then renames that over `path`. If `write`
/// throws, `path` is untouched.
void replace_file(const std::string& path, const std::function<void(const std::string&)>& write);
void write_file(const std::string& path, std::string_view contents);

/// A private folder that is removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace triode
