#include "includes.hpp"

#include <cstdlib>
#include <filesystem>
#include <set>
#include <sstream>

#include <triode/support/files.hpp>

namespace triode::cuda::detail {
namespace {

namespace fs = std::filesystem;

/// The values of an option, as "-Ia", "-I a" or "--include-path=a,b".
std::vector<std::string> values_of(const std::vector<std::string>& options,
                                   std::initializer_list<std::string_view> spellings) {
  std::vector<std::string> values;
  for (auto option = options.begin(); option != options.end(); ++option) {
    for (const std::string_view spelling : spellings) {
      if (!option->starts_with(spelling)) continue;
      std::string value = option->substr(spelling.size());
      if (value.empty() && option + 1 != options.end()) value = option[1];
      value.erase(0, value.find_first_not_of("= "));
      values.push_back(value);
      std::istringstream list(value);
      for (std::string item; std::getline(list, item, ',');) values.push_back(item);
    }
  }
  return values;
}

/// Without spliced lines, so that a directive is on one.
std::string unspliced(std::string text) {
  for (const std::string_view splice : {"\\\r\n", "\\\n"})
    for (std::size_t at = 0; (at = text.find(splice, at)) != std::string::npos;)
      text.erase(at, splice.size());
  return text;
}

class Scanner {
 public:
  Scanner(std::vector<std::string> folders, Digest& key)
      : folders_(std::move(folders)), key_(key) {}

  bool scan(const std::string& source, const fs::path& folder) {
    const std::string text = unspliced(source);
    bool known = true;
    for (std::size_t at = 0; (at = text.find("include", at + 1)) != std::string::npos;) {
      const char before = text[text.find_last_not_of(" \t", at - 1) % text.size()];
      const bool asks = std::string_view(text).substr(0, at).ends_with("__has_");
      if (before != '#' && before != '/' && !asks) continue;
      const std::size_t word_end = text.find_first_not_of("include_xt", at);
      const std::size_t open = text.find_first_not_of(asks ? " \t(" : " \t", word_end);
      if (open == std::string::npos) continue;
      if (text[open] != '"' && text[open] != '<') {
        // After a slash it is most likely prose, unless the slash ends a comment in a directive.
        known = known && before == '/';
        continue;
      }
      const std::size_t close = text.find_first_of("\">\n", open + 1);
      known = follow(text.substr(open + 1, close - open - 1), folder) && known;
    }
    return known;
  }

  /// Every candidate counts, so the order of the search does not matter.
  bool follow(const std::string& name, const fs::path& folder) {
    bool known = visit(folder / name);
    for (const std::string& other : folders_) known = visit(fs::path(other) / name) && known;
    return known;
  }

 private:
  bool visit(const fs::path& path) {
    std::error_code absent;
    if (!fs::is_regular_file(path, absent)) return true;
    if (!seen_.emplace(fs::canonical(path), fs::canonical(path.parent_path())).second) return true;
    const std::string text = read_file(path);
    key_.add(path.string()).add(text);
    return scan(text, path.parent_path());
  }

  std::vector<std::string> folders_;
  Digest& key_;
  std::set<std::pair<fs::path, fs::path>> seen_;
};

}  // namespace

bool digest_includes(const std::string& source, const SourceOptions& options, Digest& key) {
  if (!values_of(options.options, {"--options-file", "-optf", "-Xcompiler"}).empty()) return false;
  std::vector<std::string> folders =
      values_of(options.options, {"-I", "--include-path", "-isystem", "--system-include"});
  folders.insert(folders.end(), options.include_folders.begin(), options.include_folders.end());
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    std::istringstream list(options.nvcc && std::getenv(variable) ? std::getenv(variable) : "");
    for (std::string folder; std::getline(list, folder, ':');) folders.push_back(folder);
  }
  for (std::string& folder : folders) folder = fs::current_path() / folder;

  Scanner scanner(folders, key);
  const fs::path home = (fs::current_path() / options.path).parent_path();
  bool known = scanner.scan(source, home);
  for (const std::string& name : values_of(options.options, {"-include", "--pre-include"}))
    known = scanner.follow(name, home) && scanner.follow(name, fs::current_path()) && known;
  return known;
}

}  // namespace triode::cuda::detail
