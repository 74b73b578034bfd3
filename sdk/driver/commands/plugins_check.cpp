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
constexpr Option only{"--only", "NAME", "check this extension alone", nullptr, true};
constexpr Option own_program{"--program", "FILE", "try a program of your own as well", nullptr,
                             true};

int whole_number(const CommandLine& line, const Option& option, int otherwise) {
  const std::optional<std::string> text = line.get(option);
  return text ? parse_count(option, *text, INT32_MAX) : otherwise;
}

using Entry = Manifest::Entry;

/// What the operand provides, but for other names of transformations.
std::vector<Entry> entries_of(const std::string& wanted, const Registry& registry) {
  const bool is_file = fs::is_regular_file(wanted);
  const auto is_wanted = [&](const std::string& path) {
    std::error_code absent;
    return fs::equivalent(path, wanted, absent);
  };
  std::vector<Entry> found;
  std::vector<std::string> names;
  for (const Manifest& plugin : registry.plugins()) {
    names.push_back(plugin.name);
    if (is_file ? is_wanted(plugin.path)
                : wanted == "all" || wanted == plugin.name || wanted + ".py" == plugin.name)
      found.insert(found.end(), plugin.provides.begin(), plugin.provides.end());
  }
  std::erase_if(found, [&](const Entry& entry) {
    return entry.kind == Transformation::kind && !Rule(entry.name, registry)->alias_of().empty();
  });
  if (!found.empty()) return found;
  for (const std::string& problem : registry.problems())
    if (const std::string path = fs::absolute(wanted); is_file && problem.starts_with(path))
      fail("cannot check '{}'{}", wanted, problem.substr(path.size()));
  if (is_file) fail("'{}' provides nothing to check", wanted);
  fail("'{}' is neither a plugin's file nor its name{}", wanted, suggestion(wanted, names));
}

bool is_step(const Entry& entry) {
  return entry.kind == Expansion::kind || entry.kind == Transformation::kind;
}

std::vector<std::string> names_in(const std::vector<Entry>& entries, bool only_steps) {
  std::vector<std::string> names;
  for (const Entry& entry : entries)
    if (is_step(entry) || !only_steps) names.push_back(entry.name);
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

std::string summary(const Trials& trials) {
  if (trials.fault) return "WRONG";
  return trials.count > 0 ? format("passed {} trials", trials.count) : "untested: " + trials.hint;
}

/// Returns the exit status.
int report(const std::vector<Finding>& findings, const std::vector<Trials>& others) {
  std::size_t tests = 0;
  for (const Finding& finding : findings) {
    say("# {} {}", padded(finding.name, 28), summary(finding));
    tests += finding.rewrites;
  }
  for (const Trials& trials : others) {
    say("# {} {}", padded(format("{} ({})", trials.entry.name, trials.entry.kind), 28),
        summary(trials));
    tests += trials.count;
  }
  const auto untested = [](const Finding& f) { return f.rewrites == 0 && !f.counterexample; };
  if (std::ranges::any_of(findings, untested))
    say("# --program FILE adds a program in which an untested step applies.");
  int status = 0;
  for (const Finding& finding : findings)
    if (finding.counterexample) show(*finding.counterexample), status = 1;
  for (const Trials& trials : others)
    if (trials.fault)
      say("#\n# {} goes wrong with\n{}", trials.entry.name, commented(*trials.fault)), status = 1;
  if (status == 0 && tests == 0) fail("nothing was tested");
  return status;
}

int check(CommandLine line) {
  const bool is_file = fs::is_regular_file(line.operand);
  if (std::vector<std::string>& path = line.values[option::plugin_path.name]; is_file)
    path.insert(path.begin(), line.operand);
  const Settings settings = settings_from(line);
  ExtensionCheckOptions options;
  options.seed = whole_number(line, seed, 1);
  options.random_programs = whole_number(line, count, options.random_programs);
  options.starts_jobs = line.operand != "all";
  CrashReporter crash_reporter;
  const Compiler compiler(settings);
  std::vector<Entry> entries = entries_of(line.operand, compiler.registry());
  if (line.has(only)) {
    const std::vector<std::string> names = names_in(entries, false);
    for (const std::string& name : line.all(only))
      if (std::ranges::count(names, name) == 0)
        fail("'{}' does not provide '{}'{}", line.operand, name, suggestion(name, names));
    // The rest of a library under test may be wrong too, while installed ones make the sequences.
    if (is_file) options.excluded = names_in(entries, true);
    std::erase_if(entries,
                  [&](const Entry& e) { return std::ranges::count(line.all(only), e.name) == 0; });
  }
  options.files = line.all(own_program);
  options.reading = read_options_from(line);
  for (const std::string& path : options.files)
    options.programs.push_back(compiler.read(path, options.reading));

  options.before = [&](const std::string& name, const std::string& program) {
    crash_reporter.set(format("while {} was at work on this program:\n{}", name, program));
  };
  const std::vector<std::string> steps = names_in(entries, true);
  const std::vector<Finding> findings = check_plugins(compiler, steps, options);
  std::erase_if(entries, is_step);
  return report(findings, check_extensions(compiler, entries, options));
}

}  // namespace

Command plugins_check_command() {
  return {
      "plugins check",
      "PLUGIN",
      "Test a plugin's extensions against the interpreter",
      "PLUGIN is a .so or .py file, an installed plugin's name, or 'all'. Each step is tried at\n"
      "every match in bundled and random programs, alone and among the other transformations.\n"
      "A wrong one gets a small counterexample. Functions, routines and value types are tried\n"
      "on the programs that you add. The exit status is 1 if anything is wrong, or if nothing\n"
      "was tested.\n\n"
      "  triode plugins check build/my_plugin.so --program example.py -D n=8",
      with_program_options({seed, count, only, own_program}),
      [](const CommandLine& line) { return check(line); }};
}

}  // namespace triode::driver
