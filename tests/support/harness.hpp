// What the C++ tests share. They load the real plugins.

#pragma once

#include <string>

#include <triode/triode.hpp>

namespace triode::test {

/// With a cache of its own.
const Compiler& compiler();

/// The text as the printer writes it, without annotations.
std::string tidy(const std::string& text);

/// The message of the Error that `action` throws; empty if it throws none.
std::string error_of(const std::function<void()>& action);

/// Runs `expected` on the interpreter and `actual` on the backend, or without one on the
/// interpreter too, on seeded inputs.
void check_equivalent(const Program& expected, const Program& actual,
                      const std::string& backend = "");

/// Applies a step and compares the text. It also runs both programs, because an expectation can
/// be wrong too.
void check_rewrite(const std::string& step, const std::string& before, const std::string& after);

/// The step is refused with a message that holds `reason`, and the program is unchanged.
void check_refusal(const std::string& step, const std::string& text, const std::string& reason);

}  // namespace triode::test
