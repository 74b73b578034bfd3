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

/// Reads text as people save it: a UTF-8 BOM is dropped and line ends become "\n".
std::shared_ptr<const SourceFile> read_source(const std::string& path);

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
