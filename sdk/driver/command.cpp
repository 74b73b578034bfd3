// Parsing and help. Only this file sees Boost.Program_options.

#include "command.hpp"

#include <algorithm>
#include <boost/program_options.hpp>

namespace triode::driver {
namespace {

namespace po = boost::program_options;

constexpr Option help_option{"--help", nullptr, "show this help", "-h"};

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> options = command.options;
  options.push_back(help_option);
  return options;
}

/// What Boost files an option under. To Boost, -O0 is the long option "O0".
std::string key_of(const Option& option) {
  const std::string name = option.name;
  return name.size() == 2 ? name : name.substr(name.find_first_not_of('-'));
}

po::options_description describe(const std::vector<Option>& options) {
  po::options_description description;
  for (const Option& option : options) {
    std::string names = key_of(option);
    if (names.starts_with('-')) names.front() = ',';
    if (option.alias != nullptr && option.alias[2] == '\0')
      names += format(",{}", option.alias + 1);
    if (option.takes_several) {
      description.add_options()(names.c_str(), po::value<std::vector<std::string>>()->multitoken());
    } else if (option.value != nullptr) {
      description.add_options()(names.c_str(), po::value<std::string>());
    } else {
      description.add_options()(names.c_str(), "");
    }
  }
  return description;
}

std::vector<po::option> split(const std::vector<Option>& options, std::vector<std::string> words) {
  // Boost takes no short form of several letters.
  for (std::string& word : words)
    for (const Option& option : options)
      if (option.alias != nullptr && word.size() > 2 && word == option.alias) word = option.name;
  // Abbreviations would make every new option a breaking change.
  const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  const bool levels = std::ranges::count(options, "O0", key_of) > 0;
  const auto level = [&](const std::string& word) {
    return std::pair<std::string, std::string>(levels && word == "-O0" ? "O0" : "", "");
  };
  try {
    const po::options_description description = describe(options);
    po::command_line_parser parser(words);
    parser.options(description).style(style).extra_parser(level).allow_unregistered();
    return parser.run().options;
  } catch (po::error_with_option_name& error) {
    // Boost would call -D "--D".
    if (error.get_option_name().size() == 3)
      error.set_prefix(po::command_line_style::allow_dash_for_short);
    throw UsageError(error.what());
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
}

[[noreturn]] void refuse_unknown(const std::string& word, const std::vector<Option>& options) {
  std::vector<std::string> names;
  for (const Option& option : options) names.emplace_back(option.name);
  const std::string name = word.substr(0, word.find('='));
  misuse("unknown option '{}'{}", name, name.size() > 2 ? suggestion(name, names) : "");
}

void record(CommandLine& line, const Option& option, const po::option& given) {
  if (line.has(option) && !option.repeats) misuse("{} is given twice", option.name);
  const std::string value = given.value.empty() ? "" : given.value.front();
  if (option.value != nullptr && value.empty()) misuse("{} needs {}", option.name, option.value);
  line.values[option.name].push_back(value);
  for (std::size_t k = 1; k < given.value.size(); ++k)
    line.values[option.name].push_back(given.value[k]);
}

std::string synopsis(const Option& option) {
  return format("{}{}{}", option.alias ? format("{}, ", option.alias) : "", option.name,
                option.value ? format(" {}", option.value) : "");
}

}  // namespace

std::optional<CommandLine> parse(const Command& command, const std::vector<std::string>& words) {
  const std::vector<Option> options = options_of(command);
  const std::vector<po::option> items = split(options, words);
  if (std::ranges::count(items, key_of(help_option), &po::option::string_key) > 0) return {};

  const std::string_view operand = command.operand;
  CommandLine line;
  for (const po::option& item : items) {
    if (item.unregistered) refuse_unknown(item.original_tokens.front(), options);
    if (item.position_key < 0) {
      record(line, *std::ranges::find(options, item.string_key, key_of), item);
    } else if (item.position_key == 0 && !operand.empty()) {
      line.operand = item.value.front();
    } else {
      misuse("unexpected argument '{}'", item.value.front());
    }
  }
  if (line.operand.empty() && !operand.empty() && !operand.starts_with('['))
    misuse("{} is missing", operand);
  return line;
}

std::string help(const Command& command) {
  std::string text =
      format("usage: triode {} {}{}[OPTIONS]\n\n{}.\n{}\n\noptions:", command.name, command.operand,
             *command.operand != '\0' ? " " : "", command.summary, command.details);
  for (const Option& option : options_of(command))
    text += format("\n  {} {}{}", padded(synopsis(option), 20), option.help,
                   option.repeats ? " (repeatable)" : "");
  return text;
}

std::string prefixed(std::string_view prefix, const std::string& text) {
  std::string result(prefix);
  for (const char c : text.substr(0, text.find_last_not_of('\n') + 1)) {
    result += c;
    if (c == '\n') result += prefix;
  }
  return result;
}

std::string padded(std::string text, std::size_t width) {
  if (text.size() < width) text.resize(width, ' ');
  return text;
}

}  // namespace triode::driver
