// `triode plugins new`: a copy of one of sdk/examples under the folder's name.

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <set>
#include <utility>

#include <triode/support/files.hpp>

#include "options.hpp"

namespace triode::driver {
namespace {

namespace fs = std::filesystem;

constexpr Option kind{"--kind", "KIND", "the kind of extension; the default is transformation"};

struct Template {
  const char* kind;
  const char* example;
  /// Whether the extension has a name of its author's choosing. Any other is named after what it
  /// serves, such as a Python module, and keeps the example's name.
  bool is_renamed;
};

constexpr std::array templates{Template{"transformation", "reciprocal", true},
                               Template{"python", "loop_strips", true},
                               Template{"pass", "empty_nests", true},
                               Template{"phase", "empty_nests", true},
                               Template{"function", "bits", false},
                               Template{"library-node", "bits", false},
                               Template{"expansion", "bits", false},
                               Template{"routine", "checksum", false},
                               Template{"scalar-function", "bit_length", false},
                               Template{"derivative", "activations", false},
                               Template{"value-type", "bit_set", false},
                               Template{"element-type", "byte_strings", false},
                               Template{"backend", "serial", true},
                               Template{"exporter", "serial", true},
                               Template{"format", "polynomials", false},
                               Template{"strategy", "greedy", true},
                               Template{"lowering", "in_order", true},
                               Template{"executor", "niced", true}};

constexpr auto project_file = R"([build-system]
requires = ["scikit-build-core"]
build-backend = "scikit_build_core.build"

[project]
name = "triode-{}"
version = "0.1.0"
dependencies = ["triode"]

[project.entry-points."triode.plugins"]
{} = "{}_plugin"

[tool.scikit-build]
wheel.packages = []
# The plugin does not use Python's own interface, so one wheel serves all its versions.
wheel.py-api = "py3"
)";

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

Naming words_of(const std::string& folder) {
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
  return naming.plugin.empty() ? Naming{"my_plugin", "MyPlugin"} : naming;
}

Naming name_after(const std::string& folder, const Registry& registry) {
  Naming naming = words_of(folder);
  // A namesake would displace what is installed.
  std::set<std::string> taken(reserved_targets.begin(), reserved_targets.end());
  for (const Manifest& plugin : registry.plugins()) {
    taken.insert(plugin.name);
    for (const Manifest::Entry& entry : plugin.provides) taken.insert(entry.name);
  }
  while (taken.contains(naming.plugin) || taken.contains(naming.transformation))
    naming.add("plugin");
  return naming;
}

std::string renamed(std::string_view text, const Naming& from, const Naming& to) {
  std::string result;
  while (!text.empty()) {
    const bool is_plugin = text.starts_with(from.plugin);
    const bool is_step = text.starts_with(from.transformation);
    result += is_plugin ? to.plugin : is_step ? to.transformation : text.substr(0, 1);
    text.remove_prefix(is_plugin ? from.plugin.size() : is_step ? from.transformation.size() : 1);
  }
  return result;
}

/// The text of each, by name.
std::map<std::string, std::string> files_for(const Template& chosen, const Naming& naming) {
  const Naming own = words_of(chosen.example);
  std::map<std::string, std::string> files;
  for (const auto& entry :
       fs::directory_iterator(installed(format("share/triode/sdk/examples/{}", chosen.example)))) {
    if (!entry.is_regular_file()) continue;
    const std::string name = entry.path().filename();
    const std::string text = read_file(entry.path());
    if (chosen.is_renamed) {
      files[renamed(name, own, naming)] = renamed(text, own, naming);
    } else if (name == "CMakeLists.txt") {
      // Only where it is a target's name, and not a file's.
      files[name] = renamed(text, {"(" + own.plugin, ":" + own.plugin},
                            {"(" + naming.plugin, ":" + naming.plugin});
    } else {
      files[name] = text;
    }
  }
  files.try_emplace("pyproject.toml",
                    format(project_file, naming.plugin, naming.plugin, naming.plugin));
  return files;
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

void print_next_steps(const fs::path& folder, const Template& chosen, const Naming& naming) {
  const std::string prefix = fs::weakly_canonical(installed("."));
  // In a wheel the command is on PATH, where it also finds what pip has installed.
  const std::string triode =
      prefix.ends_with("/_tree") ? "triode" : shell_word(prefix + "/bin/triode");
  const bool is_python = chosen.kind == std::string_view("python");
  const std::string own = shell_word(is_python ? naming.plugin + ".py" : "build");
  say("Wrote the plugin {}, whose code is in {}. Next:\n", naming.plugin,
      is_python ? own : "plugin.cpp");
  say("  cd {}", shell_word(folder));
  if (is_python) {
    say("  {} plugins check {} --count 20", triode, own);
  } else {
    const bool breaks_make = folder.string().find_first_of(":[") != std::string::npos;
    say("  cmake -S . -B build {}-DCMAKE_PREFIX_PATH={}", breaks_make ? "-G Ninja " : "",
        shell_word(prefix));
    say("  cmake --build build");
    say("  ctest --test-dir build --output-on-failure");
  }
  if (is_python || chosen.kind == templates.front().kind) {
    say("  {} matches example.py -D n=8 --plugin-path {}", triode, own);
    say("  {} opt example.py -D n=8 --plugin-path {} --auto", triode, own);
  }
  say("\nTo use it everywhere, add the full path of {} to TRIODE_PLUGIN_PATH. If pip has "
      "installed\n"
      "Triode, 'pip install --no-build-isolation .' does that instead.",
      own);
}

int plugins_new(const CommandLine& line) {
  const std::string wanted = line.get(kind).value_or(templates.front().kind);
  const auto* chosen =
      std::ranges::find(templates, wanted, [](const Template& t) { return std::string(t.kind); });
  if (chosen == templates.end())
    misuse("--kind is one of {}, not '{}'",
           join(templates, ", ", [](const Template& t) { return t.kind; }), wanted);
  // Ending in a slash, "a/b/" and "a/b/." both have the parent "a/b".
  const fs::path folder = (fs::absolute(line.operand) / "").lexically_normal().parent_path();
  for (const char* syntax : {";", "|", "\\", "\"", "\n", "$(", "${"})
    if (folder.string().find(syntax) != std::string::npos)
      fail("CMake cannot build in a folder whose path holds {}; choose another", quote(syntax));
  const Naming naming =
      name_after(folder.filename(), Registry(std::vector{Registry::install_folder()}));
  const std::map<std::string, std::string> files = files_for(*chosen, naming);
  for (const auto& [name, text] : files)
    if (std::error_code absent; fs::exists(fs::symlink_status(folder / name, absent)))
      fail("'{}' exists; choose a new or an empty folder", (folder / name).string());
  if (std::error_code error; !fs::create_directories(folder, error) && error)
    fail("cannot create the folder '{}': {}", folder.string(), error.message());

  for (const auto& [name, text] : files) create(folder / name, text);
  print_next_steps(folder, *chosen, naming);
  return 0;
}

}  // namespace

Command plugins_new_command() {
  return {"plugins new",
          "DIR",
          "Start a plugin: a project that builds, tests and installs one extension",
          "The plugin is named after the folder. Nothing is overwritten. KIND is one of:\n\n"
          "  transformation, python (a transformation in Python), pass, phase, function,\n"
          "  library-node, expansion, routine, scalar-function, derivative, value-type,\n"
          "  element-type, backend, exporter, format, strategy, lowering, executor",
          {kind},
          plugins_new};
}

}  // namespace triode::driver
