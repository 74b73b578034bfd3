#include "preferences.hpp"

#include <cstdlib>

#include <triode/support/settings.hpp>

namespace triode::server {
namespace {

constexpr std::int64_t most_count = 1 << 20;

struct Preference {
  std::string key;
  const char* title;
  const char* description;
  Json otherwise;
  const char* variable = nullptr;
  std::vector<std::string> choices{};
  int least = 1;
};

std::vector<Preference> make_schema() {
  const Settings own = Settings::load();
  const Settings::Execution& jobs = own.execution;
  return {
      {"compiler/backend",
       "Backend",
       "What programs are compiled for.",
       "cpu",
       nullptr,
       {"cpu", "cuda", "interpreter"}},
      {"compiler/fp",
       "Floating point",
       "Strict results are NumPy's. Fast ones may round differently.",
       "strict",
       nullptr,
       {"strict", "fast"}},
      {"compiler/threads", "Threads", "0 means every core.", own.threads, "TRIODE_THREADS", {}, 0},
      {"diode/general/auto_optimize", "Optimise before a run",
       "Whether a DIODE client's run takes the steps of auto after its own.", true},
      {"diode/general/library_autoexpand", "Expand library nodes",
       "If this is off, a DIODE client gets no code until it has chosen each expansion.", true},
      {"execution/general/host", "Host", "The machine for remote runs: name, or user@name.",
       jobs.host, "TRIODE_HOST"},
      {"execution/general/workdir", "Working folder", "On that machine.", jobs.workdir,
       "TRIODE_WORKDIR"},
      {"execution/general/execcmd", "Remote command", "Runs ${command} on ${host}.", jobs.execcmd,
       "TRIODE_EXECCMD"},
      {"execution/general/copycmd_l2r", "Copy there",
       "Copies ${srcfile} to ${dstfile} on ${host}. If it is empty, the remote command does.",
       jobs.copycmd_l2r, "TRIODE_COPYCMD_L2R"},
      {"execution/general/copycmd_r2l", "Copy back", "Likewise, from ${host}.", jobs.copycmd_r2l,
       "TRIODE_COPYCMD_R2L"},
      {"execution/general/repetitions", "Repetitions",
       "How often a remote run, or one from the workbench, is timed.", 5},
      {"execution/general/check_args", "Check arguments",
       "For DIODE's clients. Arguments are checked either way.", true},
      {"execution/mpi/mpiexec", "MPI command", "Starts ${command} on ${num_procs} ranks.",
       jobs.mpiexec, "TRIODE_MPIEXEC"},
      {"execution/mpi/num_procs", "Ranks", "For a run on ranks.", jobs.num_procs,
       "TRIODE_NUM_PROCS"},
      {"workbench/theme",
       "Theme",
       "Light, dark, or as the system has it.",
       "system",
       nullptr,
       {"system", "light", "dark"}},
      {"workbench/tune_seconds", "Tuning time", "How many seconds a search may take.", 20},
  };
}

const std::vector<Preference>& schema() {
  static const std::vector<Preference> all = make_schema();
  return all;
}

const Preference& find(const std::string& key) {
  std::vector<std::string> keys;
  for (const Preference& preference : schema()) {
    if (preference.key == key) return preference;
    keys.push_back(preference.key);
  }
  fail("there is no setting '{}'{}", key, suggestion(key, keys));
}

Json checked(const Json& changes, const Preference& preference) {
  const std::string& key = preference.key;
  const Json& value = changes[key];
  if (preference.otherwise.is_number()) return integer_in(value, key, preference.least, most_count);
  if (preference.otherwise.is_boolean()) {
    if (!value.is_boolean() && value != "true" && value != "false")
      fail("'{}' must be true or false", key);
    return value == true || value == "true";
  }
  const std::string text = text_at(changes, key);
  if (text.empty() && preference.otherwise != "") fail("'{}' cannot be empty", key);
  if (!preference.choices.empty() && std::ranges::count(preference.choices, text) == 0)
    fail("'{}' is one of {}, not '{}'", key, join(preference.choices), text);
  return text;
}

Json meta_of(const Preference& preference) {
  const Json& value = preference.otherwise;
  Json meta{{"type", value.is_string()    ? "str"
                     : value.is_boolean() ? "bool"
                                          : "int"},
            {"title", preference.title},
            {"description", preference.description},
            {"default", value}};
  if (!preference.choices.empty()) meta["choices"] = preference.choices;
  return meta;
}

}  // namespace

Json preferences_of(Database& database, const std::string& client) {
  Json values;
  for (const Preference& preference : schema()) values[preference.key] = preference.otherwise;
  for (const Json& row : database.query("SELECT * FROM settings WHERE client = ?", {client}))
    values[text_at(row, "key")] = parse_json(row["value"], "a stored setting");
  return values;
}

void set_preferences(Database& database, const std::string& client, const Json& changes) {
  Json values = Json::object();
  for (const auto& change : changes.items())
    values[change.key()] = checked(changes, find(change.key()));
  for (const auto& value : values.items())
    database.query("REPLACE INTO settings VALUES(?, ?, ?)",
                   {client, value.key(), dump(value.value())});
}

Json nested(const Json& preferences) {
  Json tree;
  for (const auto& item : preferences.items())
    tree[Json::json_pointer("/" + item.key())] = item.value();
  return tree;
}

Json with_schema(const Json& preferences) {
  Json tree;
  for (const Preference& preference : schema()) {
    Json* level = &tree;
    std::string rest = preference.key;
    for (std::size_t slash = 0; (slash = rest.find('/')) != std::string::npos;) {
      const std::string group = rest.substr(0, slash);
      (*level)[group]["meta"] = {
          {"type", "dict"}, {"title", group}, {"description", ""}, {"default", nullptr}};
      level = &(*level)[group]["value"];
      rest.erase(0, slash + 1);
    }
    (*level)[rest] = {{"value", preferences[preference.key]}, {"meta", meta_of(preference)}};
  }
  return tree;
}

void export_preferences(const Json& preferences) {
  for (const Preference& preference : schema()) {
    const Json& value = member(preferences, preference.key);
    if (preference.variable == nullptr || value.is_null()) continue;
    const std::string text = value.is_string() ? value.get<std::string>() : dump(value);
    ::setenv(preference.variable, text.c_str(), 1);
  }
}

}  // namespace triode::server
