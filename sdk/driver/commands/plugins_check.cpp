#include <filesystem>

#include <triode/plugin/library.hpp>
#include <triode/plugin_check.hpp>
#include <triode/support/files.hpp>

#include "crash_reporter.hpp"
#include "options.hpp"

namespace triode::driver {
namespace {

namespace fs = std::filesystem;

constexpr Option seed{"--seed", "N", "choose other random programs; the default is 1"};
constexpr Option count{"--count", "N", "how many random programs; the default is 100"};
constexpr Option only{"--only", "NAME", "check this transformation or expansion alone", nullptr,
                      true};
constexpr Option own_program{"--program", "FILE", "try a program of your own as well", nullptr,
                             true};

int whole_number(const CommandLine& line, const Option& option, int otherwise) {
  const std::optional<std::string> text = line.get(option);
  return text ? parse_count(option, *text, INT32_MAX) : otherwise;
}

/// A file is linked into a folder of its own, so that its neighbours are not loaded with it.
Settings settings_with(const CommandLine& line, const TemporaryFolder& folder) {
  Settings settings = settings_from(line);
  if (fs::is_regular_file(line.operand)) {
    const fs::path link = folder.path() / fs::path(line.operand).filename();
    fs::create_symlink(fs::absolute(line.operand), fs::path(link).replace_extension(".so"));
    settings.plugin_path.insert(settings.plugin_path.begin(), folder.path());
  }
  return settings;
}

std::vector<const Manifest*> libraries(const std::string& wanted, const Registry& registry,
                                       const TemporaryFolder& folder) {
  const bool is_file = fs::is_regular_file(wanted);
  std::vector<const Manifest*> found;
  std::vector<std::string> names;
  for (const Manifest& plugin : registry.plugins()) {
    names.push_back(plugin.name);
    if (is_file ? plugin.path.starts_with(folder.path()) : wanted == "all" || wanted == plugin.name)
      found.push_back(&plugin);
  }
  if (!found.empty()) return found;
  for (const std::string& problem : registry.problems())
    if (is_file && problem.starts_with(folder.path()))
      fail("cannot check '{}'{}", wanted, problem.substr(problem.find(": ", folder.path().size())));
  fail("'{}' is neither a library file nor the name of a plugin{}", wanted,
       suggestion(wanted, names));
}

std::vector<std::string> steps_in(const std::vector<const Manifest*>& plugins,
                                  const CommandLine& line, const Registry& registry) {
  std::vector<std::string> names;
  for (const Manifest* plugin : plugins)
    for (const Manifest::Entry& entry : plugin->provides)
      if (entry.kind == Expansion::kind ||
          (entry.kind == Transformation::kind && Rule(entry.name, registry)->alias_of().empty()))
        names.push_back(entry.name);
  if (names.empty()) fail("'{}' provides no transformation and no expansion", line.operand);
  for (const std::string& name : line.all(only))
    if (std::ranges::count(names, name) == 0)
      fail("'{}' does not provide '{}'{}", line.operand, name, suggestion(name, names));
  return names;
}

std::string commented(const std::string& text) { return prefixed("#   ", text); }

/// The whole of it reads as a .tir file.
void show(const Counterexample& example) {
  say("\n{}#\n# The step", print(example.program, Annotations::omit));
  say("{}", commented(to_string(example.step)));
  if (example.result)
    say("# makes of it\n{}", commented(print(*example.result, Annotations::omit)));
  if (!example.difference.inputs.empty())
    say("# On the inputs\n{}", commented(describe(example.difference.inputs)));
  say("# it goes wrong:\n{}", commented(example.difference.why.render()));
}

std::string summary(const Finding& finding) {
  if (finding.counterexample) return "WRONG";
  if (finding.matches == 0) return "untested: it never matched";
  if (finding.rewrites == 0)
    return format("untested: it refused all of its {} matches", finding.matches);
  return format("passed {} rewrites at {} matches", finding.rewrites, finding.matches);
}

int check(const CommandLine& line) {
  PluginCheckOptions options;
  options.seed = whole_number(line, seed, 1);
  options.random_programs = whole_number(line, count, options.random_programs);
  const TemporaryFolder folder;
  CrashReporter crash_reporter;
  const Compiler compiler(settings_with(line, folder));
  std::vector<std::string> names =
      steps_in(libraries(line.operand, compiler.registry(), folder), line, compiler.registry());
  if (line.has(only)) {
    // The rest of a library under test may be wrong too, while installed ones make the sequences.
    if (fs::is_regular_file(line.operand)) options.excluded = names;
    names = line.all(only);
  }
  for (const std::string& path : line.all(own_program))
    options.programs.push_back(compiler.read(path));

  options.before = [&](const std::string& name, const std::string& program) {
    crash_reporter.set(format("while {} was at work on this program:\n{}", name, program));
  };
  const std::vector<Finding> findings = check_plugins(compiler, names, options);

  for (const Finding& finding : findings)
    say("# {} {}", padded(finding.name, 28), summary(finding));
  const auto untested = [](const Finding& f) { return f.rewrites == 0 && !f.counterexample; };
  if (std::ranges::any_of(findings, untested))
    say("# --program FILE adds a program in which an untested step applies.");
  int status = 0;
  for (const Finding& finding : findings) {
    if (!finding.counterexample) continue;
    show(*finding.counterexample);
    status = 1;
  }
  return status;
}

}  // namespace

Command plugins_check_command() {
  return {"plugins check",
          "LIBRARY",
          "Test a plugin's transformations and expansions against the interpreter",
          "LIBRARY is a file, an installed plugin's name, or 'all'. Each step is tried at every\n"
          "match in bundled and random programs, alone and among the other transformations.\n"
          "A wrong one gets a small counterexample, and the exit status is 1.\n\n"
          "  triode plugins check build/my_plugin.so",
          {seed, count, only, own_program, option::plugin_path},
          check};
}

}  // namespace triode::driver
