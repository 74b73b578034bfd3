// One table describes every setting. A variable's text is first turned into the JSON value that the
// file would hold, so both sources pass the same checks.

#include <triode/support/settings.hpp>

#include <pwd.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>

#include <triode/support/files.hpp>

#include "log_level.hpp"

namespace triode {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int file_version = 1;
constexpr std::uint64_t max_threads = 4096;
constexpr std::uint64_t max_count = 1 << 20;
constexpr std::uint64_t max_cache_limit_mb = 1'000'000'000;

/// Unset and empty mean the same.
std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Containers and batch jobs may have neither HOME nor an account; then this folder does not exist.
fs::path home() {
  if (fs::path named = variable("HOME"); named.is_absolute()) return named;
  std::vector<char> buffer(1 << 14);
  passwd account{};
  passwd* found = nullptr;
  ::getpwuid_r(::geteuid(), &account, buffer.data(), buffer.size(), &found);
  return found != nullptr && *found->pw_dir == '/' ? found->pw_dir : "/nonexistent";
}

/// The XDG specification says to ignore a relative path.
fs::path xdg_folder(const char* name, const char* under_home) {
  const fs::path named = variable(name);
  return (named.is_absolute() ? named : home() / under_home) / "triode";
}

/// Only the cache may fall back on a shared place, because it checks who owns its folder.
fs::path default_cache_dir() {
  std::error_code error;
  if (fs::path(variable("XDG_CACHE_HOME")).is_absolute() || fs::is_directory(home(), error))
    return xdg_folder("XDG_CACHE_HOME", ".cache");
  const fs::path shared = variable("TMPDIR");
  return (shared.is_absolute() ? shared : "/tmp") / fs::path(format("triode-cache-{}", geteuid()));
}

fs::path resolve(const fs::path& base, const std::string& path) {
  if (path == "~") return home();
  if (path.starts_with("~/")) return home() / path.substr(2);
  std::error_code error;
  fs::path absolute = fs::absolute(base / path, error);
  if (error) fail("cannot locate '{}': {}", path, error.message());
  return absolute;
}

struct Value {
  const Json& json;
  const fs::path& base;  ///< What relative paths start from; empty for the working directory.

  [[noreturn]] void expected(std::string_view what) const {
    const std::string found = json.is_structured()
                                  ? format("an {}", json.type_name())
                                  : json.dump(-1, ' ', false, Json::error_handler_t::replace);
    fail("expected {}, not {}", what, found);
  }

  std::string text() const {
    if (!json.is_string() || json == "") expected("a non-empty string");
    return json.get<std::string>();
  }

  std::uint64_t count(std::uint64_t most, std::uint64_t least = 0) const {
    if (!json.is_number_unsigned() || json > most || json < least)
      expected(format("a whole number from {} to {}", least, most));
    return json.get<std::uint64_t>();
  }

  std::string path() const { return resolve(base, text()); }

  std::vector<std::string> paths() const {
    if (!json.is_array()) expected("a list of folders");
    std::vector<std::string> folders;
    for (const Json& item : json) folders.push_back(Value{item, base}.path());
    return folders;
  }

  std::string program() const { return text().find('/') == std::string::npos ? text() : path(); }

  std::string log_level() const {
    detail::parse_log_level(text());
    return text();
  }
};

Json as_text(const std::string& text) { return text; }

/// Anything else stays text, for the refusal to quote.
Json as_number(const std::string& text) {
  const char* const end = text.data() + text.size();
  std::uint64_t number = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc{} && stop == end ? Json(number) : Json(text);
}

/// An empty item, as `X=$X:dir` leaves, must not mean loading code from the working directory.
Json as_list(const std::string& text) {
  Json items = Json::array();
  std::istringstream stream(text);
  for (std::string item; std::getline(stream, item, ':');)
    if (!item.empty()) items.push_back(item);
  return items;
}

struct Option {
  const char* key;
  const char* variable;
  Json (*parse)(const std::string&);
  void (*set)(Settings&, Value);
};

constexpr std::array<Option, 15> options{{
    {"cache_dir", "TRIODE_CACHE_DIR", as_text,
     [](Settings& s, Value v) { s.cache_dir = v.path(); }},
    {"cache_limit_mb", "TRIODE_CACHE_LIMIT_MB", as_number,
     [](Settings& s, Value v) { s.cache_limit_mb = v.count(max_cache_limit_mb); }},
    {"compiler", "TRIODE_COMPILER", as_text,
     [](Settings& s, Value v) { s.compiler = v.program(); }},
    {"data_dir", "TRIODE_DATA_DIR", as_text, [](Settings& s, Value v) { s.data_dir = v.path(); }},
    {"execution/general/host", "TRIODE_HOST", as_text,
     [](Settings& s, Value v) { s.execution.host = v.text(); }},
    {"execution/general/workdir", "TRIODE_WORKDIR", as_text,
     [](Settings& s, Value v) { s.execution.workdir = v.text(); }},
    {"execution/general/execcmd", "TRIODE_EXECCMD", as_text,
     [](Settings& s, Value v) { s.execution.execcmd = v.text(); }},
    {"execution/general/copycmd_l2r", "TRIODE_COPYCMD_L2R", as_text,
     [](Settings& s, Value v) { s.execution.copycmd_l2r = v.text(); }},
    {"execution/general/copycmd_r2l", "TRIODE_COPYCMD_R2L", as_text,
     [](Settings& s, Value v) { s.execution.copycmd_r2l = v.text(); }},
    {"execution/mpi/mpiexec", "TRIODE_MPIEXEC", as_text,
     [](Settings& s, Value v) { s.execution.mpiexec = v.text(); }},
    {"execution/general/repetitions", "TRIODE_REPETITIONS", as_number,
     [](Settings& s, Value v) {
       s.execution.repetitions = static_cast<int>(v.count(max_count, 1));
     }},
    {"execution/mpi/num_procs", "TRIODE_NUM_PROCS", as_number,
     [](Settings& s, Value v) { s.execution.num_procs = static_cast<int>(v.count(max_count, 1)); }},
    {"log_level", "TRIODE_LOG", as_text, [](Settings& s, Value v) { s.log_level = v.log_level(); }},
    {"plugin_path", "TRIODE_PLUGIN_PATH", as_list,
     [](Settings& s, Value v) { s.plugin_path = v.paths(); }},
    {"threads", "TRIODE_THREADS", as_number,
     [](Settings& s, Value v) { s.threads = static_cast<int>(v.count(max_threads)); }},
}};

void set(Settings& settings, const Option& option, Value value, std::string_view origin) {
  try {
    option.set(settings, value);
  } catch (const Error& error) {
    fail("{}: {}", origin, error.diagnostic().message);
  }
}

const Option& find_option(const std::string& key, const std::string& path) {
  std::vector<std::string> keys;
  for (const Option& option : options) {
    if (option.key == key) return option;
    keys.emplace_back(option.key);
  }
  const std::string hint = suggestion(key, keys);
  fail("{}: unknown setting '{}'{}", path, key,
       hint.empty() ? "; the settings are " + join(keys) : hint);
}

Span span_at(const std::shared_ptr<const SourceFile>& file, std::size_t offset) {
  Span span{.file = file, .line = 1, .column = 1, .length = 1};
  for (const char c : std::string_view(file->text).substr(0, offset)) {
    span.line += c == '\n';
    span.column = c == '\n' ? 1 : span.column + 1;
  }
  return span;
}

Json parse_json(const std::shared_ptr<const SourceFile>& file) {
  if (file->text.find_first_not_of(" \t\n") == std::string::npos) return Json::object();
  try {
    return Json::parse(file->text);
  } catch (const Json::parse_error& error) {
    // What precedes the colon repeats the position.
    const std::string_view message = error.what();
    fail(span_at(file, error.byte - 1), "invalid JSON:{}", message.substr(message.find(':') + 1));
  } catch (const Json::out_of_range&) {
    fail("{}: a number is beyond 1e308, the limit of a double", file->name);
  }
}

void apply_file(Settings& settings, const std::string& path) {
  if (std::error_code error; !fs::exists(path, error)) return;
  const Json document = parse_json(read_source(path));
  if (!document.is_object()) fail("{}: expected a JSON object", path);
  // Checked first, since a newer file's unknown keys are not misspellings.
  if (document.contains("version") && document["version"] != file_version)
    fail("{}: this Triode reads only version {} of the settings file", path, file_version);
  const fs::path base = fs::path(path).parent_path();
  for (const auto& [key, json] : document.get_ref<const Json::object_t&>())
    if (key != "version")
      set(settings, find_option(key, path), {json, base}, format("{}: {}", path, key));
}

/// It is meant for other programs too, so a value that means nothing to us is passed over. It may
/// be a list, of which the first item is for the outermost level.
void apply_openmp_variable(Settings& settings) {
  const long threads = std::strtol(variable("OMP_NUM_THREADS").c_str(), nullptr, 10);
  if (threads > 0) settings.threads = static_cast<int>(std::min<long>(threads, max_threads));
}

void apply_variables(Settings& settings) {
  apply_openmp_variable(settings);
  for (const Option& option : options)
    if (const std::string text = variable(option.variable); !text.empty())
      set(settings, option, {option.parse(text), {}}, option.variable);
}

}  // namespace

Settings Settings::load() {
  Settings settings;
  settings.cache_dir = default_cache_dir();
  settings.data_dir = xdg_folder("XDG_DATA_HOME", ".local/share");
  apply_file(settings, file());
  apply_variables(settings);
  return settings;
}

std::string Settings::file() {
  if (const std::string named = variable("TRIODE_CONFIG"); !named.empty())
    return resolve({}, named);
  return xdg_folder("XDG_CONFIG_HOME", ".config") / "settings.json";
}

}  // namespace triode
