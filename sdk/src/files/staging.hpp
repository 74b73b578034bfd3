// A private folder beside an output, in which that is made before it takes its name.

#pragma once

#include <cstdlib>
#include <cstring>
#include <filesystem>

#include <triode/support/diagnostic.hpp>

namespace triode::detail {

class Staging {
 public:
  /// A path that ends in a slash is a folder, to which files are added.
  explicit Staging(const std::string& path)
      : target_(std::filesystem::weakly_canonical(std::filesystem::absolute(path))),
        is_folder_(path.ends_with('/')) {
    if (!target_.has_filename()) target_ = target_.parent_path();
    std::error_code absent;
    if (exists(target_, absent) &&
        (is_folder_ ? !is_directory(target_) : !is_regular_file(target_)))
      fail("cannot write '{}': it is not a {}", path, is_folder_ ? "folder" : "plain file");
    folder_ = target_.parent_path() / ".triode-XXXXXX";
    if (::mkdtemp(folder_.data()) == nullptr)
      fail("cannot write '{}': {}", path, std::strerror(errno));
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  const std::string& folder() const { return folder_; }
  std::string draft() const {
    return (folder_ / target_.filename()).string() + (is_folder_ ? "/" : "");
  }

  void publish() const {
    if (!is_folder_) return std::filesystem::rename(draft(), target_);
    create_directory(target_);
    for (const auto& file : std::filesystem::directory_iterator(draft()))
      rename(file.path(), target_ / file.path().filename());
  }

 private:
  std::filesystem::path target_;
  bool is_folder_;
  std::string folder_;
};

}  // namespace triode::detail
