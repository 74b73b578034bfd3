// Tasklets in C++, which become foreign code.

#pragma once

#include "code.hpp"

namespace triode::dace {

/// Besides its "code", such a call keeps what it takes to write the tasklet again: its "source",
/// and for each operand "in0", "out0" and so on, the name that it has there. An input that has an
/// output's name gives that its first value.
///
/// Other names that the text uses are looked up, and passed in if they are numbers.
void run_cpp(const Surroundings& around, const std::string& text,
             const std::map<std::string, Port>& inputs, const std::map<std::string, Port>& outputs);

}  // namespace triode::dace
