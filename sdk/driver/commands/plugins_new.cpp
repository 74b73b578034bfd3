// `triode plugins new`: a copy of sdk/examples/reciprocal under the folder's name.

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "options.hpp"

namespace triode::driver {
namespace {

namespace fs = std::filesystem;

struct File {
  const char* name;
  const char* text;
};

constexpr std::array files{
    File{
        "CMakeLists.txt",
#include "CMakeLists.txt.inc"
    },
    File{
        "plugin.cpp",
#include "plugin.cpp.inc"
    },
    File{
        "test.cpp",
#include "test.cpp.inc"
    },
    File{
        "example.py",
#include "example.py.inc"
    },
};

/// CMake keeps these names for targets of its own.
constexpr std::array reserved_targets{
    "all",     "clean",   "depend",         "edit_cache", "help",         "test",
    "install", "package", "package_source", "preinstall", "rebuild_cache"};

struct Naming {
  std::string plugin;          ///< "my_pass"
  std::string transformation;  ///< "MyPass"

  /// A word is a run of ASCII letters and digits.
  void add(const std::string& word) {
    plugin += (plugin.empty() ? "" : "_") + word;
    transformation += static_cast<char>(std::toupper(word.front())) + word.substr(1);
  }
};

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

Naming name_after(const std::string& folder, const Registry& registry) {
  Naming naming;
  std::string word;
  for (const char c : folder + " ") {
    if (is_word_character(c)) {
      if (naming.plugin.empty() && word.empty() && std::isdigit(c) != 0) naming.add("my");
      word += c;
    } else if (!word.empty()) {
      naming.add(std::exchange(word, ""));
    }
  }
  if (naming.plugin.empty()) naming = {"my_plugin", "MyPlugin"};
  // A namesake would displace what is installed.
  const std::vector<std::string> transformations = registry.names<Transformation>();
  while (std::ranges::count(reserved_targets, naming.plugin) > 0 ||
         std::ranges::count(registry.plugins(), naming.plugin, &Manifest::name) > 0 ||
         std::ranges::count(transformations, naming.transformation) > 0)
    naming.add("plugin");
  return naming;
}

std::string renamed(std::string_view text, const Naming& naming) {
  constexpr std::string_view rest = "eciprocal";
  std::string result;
  for (std::size_t at = 0; (at = text.find(rest)) != text.npos;) {
    result += text.substr(0, at - 1);
    result += text[at - 1] == 'R' ? naming.transformation : naming.plugin;
    text.remove_prefix(at + rest.size());
  }
  return result.append(text);
}

/// Fails if the file exists, even if another process has only just made it.
void create(const fs::path& path, const std::string& text) {
  std::FILE* file = std::fopen(path.c_str(), "wx");
  const bool written = file != nullptr && std::fputs(text.c_str(), file) >= 0;
  if (file == nullptr || std::fclose(file) != 0 || !written)
    fail("cannot write '{}': {}", path.string(), std::generic_category().message(errno));
}

std::string shell_word(const std::string& text) {
  const auto plain = [](char c) { return is_word_character(c) || std::strchr("/._+-", c); };
  if (std::ranges::all_of(text, plain)) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

void print_next_steps(const fs::path& folder, const Naming& naming, const Settings& settings) {
  const fs::path prefix = fs::weakly_canonical(Registry::install_folder() + "/../../..");
  const std::string triode = shell_word(prefix / "bin/triode");
  say("Wrote the plugin {}, with the transformation {} in plugin.cpp. Next:\n", naming.plugin,
      naming.transformation);
  say("  cd {}", shell_word(folder));
  const bool breaks_make = folder.string().find_first_of(":[") != std::string::npos;
  say("  cmake -S . -B build {}-DCMAKE_PREFIX_PATH={}", breaks_make ? "-G Ninja " : "",
      shell_word(prefix));
  say("  cmake --build build");
  say("  ctest --test-dir build --output-on-failure");
  say("  {} matches example.py -D n=8 --plugin-path build", triode);
  say("  {} opt example.py -D n=8 --plugin-path build --auto\n", triode);
  say("To use it everywhere, Python included, add its build folder to TRIODE_PLUGIN_PATH{}.",
      settings.data_dir.empty()
          ? ""
          : format(",\nor copy build/{}.so to {}/plugins", naming.plugin, settings.data_dir));
}

int plugins_new(const CommandLine& line) {
  const Settings settings = Settings::load();
  // Ending in a slash, "a/b/" and "a/b/." both have the parent "a/b".
  const fs::path folder = (fs::absolute(line.operand) / "").lexically_normal().parent_path();
  for (const char* syntax : {";", "|", "\\", "\"", "\n", "$(", "${"})
    if (folder.string().find(syntax) != std::string::npos)
      fail("CMake cannot build in a folder whose path holds {}; choose another", quote(syntax));
  for (const File& file : files)
    if (std::error_code absent; fs::exists(fs::symlink_status(folder / file.name, absent)))
      fail("'{}' exists; choose a new or an empty folder", (folder / file.name).string());
  if (std::error_code error; !fs::create_directories(folder, error) && error)
    fail("cannot create the folder '{}': {}", folder.string(), error.message());

  const Registry installed(std::vector{Registry::install_folder()});
  const Naming naming = name_after(folder.filename(), installed);
  for (const File& file : files) create(folder / file.name, renamed(file.text, naming));
  print_next_steps(folder, naming, settings);
  return 0;
}

}  // namespace

Command plugins_new_command() {
  return {"plugins new",
          "DIR",
          "Start a plugin: a CMake project with a transformation and its tests",
          "The plugin and its transformation are named after the folder. Nothing is overwritten.",
          {},
          plugins_new};
}

}  // namespace triode::driver
