#include "options.hpp"

#include <charconv>
#include <filesystem>
#include <iterator>
#include <sstream>

#include <triode/support/files.hpp>

#include "example.hpp"
#include "inputs.hpp"
#include "python.hpp"

namespace triode::driver {
namespace {

constexpr int max_threads = 4096;

}  // namespace

int parse_count(const Option& option, const std::string& text, int most) {
  const char* const end = text.data() + text.size();
  int count = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, count);
  if (error != std::errc{} || stop != end || count < 0 || count > most)
    misuse("{} takes a whole number from 0 to {}, not '{}'", option.name, most, text);
  return count;
}

std::vector<std::string> split_names(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

Step read_step(const Option& option, const std::string& text) {
  try {
    return parse_step(text);
  } catch (const Error& error) {
    misuse("{}: {}", option.name, error.diagnostic().message);
  }
}

void report_verified(const CommandLine& line) {
  if (line.has(option::verify)) std::fputs("verified: no step changes the result\n", stderr);
}

std::vector<Option> with_program_options(std::vector<Option> own) {
  own.insert(own.end(), {option::entry, option::input, option::define, option::fp, option::grad,
                         option::plugin_path});
  return own;
}

Settings settings_from(const CommandLine& line) {
  Settings settings = Settings::load();
  const std::vector<std::string> folders = line.all(option::plugin_path);
  settings.plugin_path.insert(settings.plugin_path.begin(), folders.begin(), folders.end());
  if (const auto threads = line.get(option::threads))
    settings.threads = parse_count(option::threads, *threads, max_threads);
  restart_for_python_plugins(settings);
  return settings;
}

ReadOptions read_options_from(const CommandLine& line, const Portion& portion) {
  const auto mode = line.get(option::fp);
  if (mode && mode != "strict" && mode != "fast")
    misuse("--fp is 'fast' or 'strict', not '{}'", *mode);
  ReadOptions reading = gather_inputs(line.all(option::input), line.all(option::define), portion);
  reading.entry = line.get(option::entry).value_or("");
  if (mode) reading.strict = mode == "strict";
  if (const auto names = line.get(option::grad)) {
    reading.grad = split_names(*names);
    if (reading.grad.empty()) misuse("--grad takes the names of arguments, as in x,y");
  }
  return reading;
}

Program read_program(const CommandLine& line, const Compiler& compiler, ReadOptions& reading) {
  return read_with_example(compiler, line.operand, reading, Elements::computed);
}

CompileOptions compile_options_from(const CommandLine& line, const ReadOptions& reading) {
  CompileOptions options;
  if (const auto backend = line.get(option::backend)) options.backend = *backend;
  if (const auto recipe = line.get(option::recipe))
    options.recipe = parse_recipe(read_source(*recipe));
  if (line.has(option::unoptimised)) options.strategy.clear();
  if (line.has(option::verify)) options.verify = reading.inputs;
  return options;
}

void check_distinct(const CommandLine& line, const Option& first, const Option& second) {
  if (!line.has(first) || !line.has(second)) return;
  const auto target = [&](const Option& option) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(*line.get(option)));
  };
  const std::filesystem::path path = target(first);
  if (path == target(second) && (!exists(path) || is_regular_file(path)))
    misuse("{} and {} name the same file", first.name, second.name);
}

void check_writable(const std::string& path, void (*check_kind)(const std::string&)) {
  check_kind(path);
  // Opening a pipe and closing it would end its reader's input.
  if (std::error_code absent; std::filesystem::is_fifo(path, absent)) return;
  struct Writable {};
  try {
    replace_file(path, [](const std::string&) { throw Writable{}; });
  } catch (const Writable&) {
    return;
  }
}

}  // namespace triode::driver
