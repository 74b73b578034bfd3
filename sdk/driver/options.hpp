// The options that commands share, and what they mean to the embedding API.

#pragma once

#include <triode/outputs.hpp>
#include <triode/triode.hpp>

#include "command.hpp"

namespace triode::driver {

namespace option {

inline constexpr Option entry{"--entry", "NAME",
                              "the function to compile, where there is a choice"};
inline constexpr Option input{"--input", "SOURCE", "arguments: IN.npz, or NAME=FILE.npy", "-i",
                              true};
inline constexpr Option define{"-D", "NAME=VALUE",
                               "a scalar argument: an int, a float, True or False", nullptr, true};
inline constexpr Option fp{"--fp", "MODE",
                           "strict (the default) rounds as NumPy does; fast may not"};
inline constexpr Option grad{"--grad", "NAMES",
                             "also return the gradient by these arguments, as in x,y"};
inline constexpr Option plugin_path{"--plugin-path", "PATH",
                                    "a folder of plugins, or one .so or .py, to look at first",
                                    nullptr, true};
inline constexpr Option backend{"--backend", "NAME",
                                "cpu (the default), cuda, interpreter, or a plugin's"};
inline constexpr Option recipe{"--recipe", "FILE", "apply these steps before any others"};
inline constexpr Option unoptimised{"-O0", nullptr, "leave out the automatic optimisation"};
inline constexpr Option threads{"--threads", "N", "use N threads; 0 means every core"};
inline constexpr Option refused{"--refused", nullptr,
                                "also list the refused matches, with reasons"};
inline constexpr Option verify{"--verify", nullptr,
                               "run the program after each step, and stop if its result changes"};
inline constexpr Option json{"--json", nullptr, "print JSON"};

}  // namespace option

/// `own`, then those of every command that reads a program.
std::vector<Option> with_program_options(std::vector<Option> own);

/// Between commas or spaces.
std::vector<std::string> split_names(std::string text);

/// The user's settings, overridden by the command line.
Settings settings_from(const CommandLine& line);
ReadOptions read_options_from(const CommandLine& line, const Portion& portion = {});
/// Reads the operand, and leaves in `reading` the inputs that are for it: those that were given,
/// and any others from the file's inputs().
Program read_program(const CommandLine& line, const Compiler& compiler, ReadOptions& reading);
CompileOptions compile_options_from(const CommandLine& line, const ReadOptions& reading);

/// These take an option's value, and throw UsageError.
int parse_count(const Option& option, const std::string& text, int most);
Step read_step(const Option& option, const std::string& text);

/// If --verify was given, says on standard error that it found nothing.
void report_verified(const CommandLine& line);

/// Throws UsageError if one output would replace the other.
void check_distinct(const CommandLine& line, const Option& first, const Option& second);

/// Throws now what writing to `path` would throw later, and leaves the file alone. `check_kind` is
/// one of those in outputs.hpp.
void check_writable(const std::string& path, void (*check_kind)(const std::string&));

}  // namespace triode::driver
