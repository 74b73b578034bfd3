// An output replaces only a file of its own kind, so that a slip in a name destroys no source.
//
// Triode's writers check this themselves. A caller with long work ahead may ask beforehand. Each
// function throws Error, and changes nothing.

#pragma once

#include <string>

namespace triode {

void check_recipe_output(const std::string& path);
void check_trace_output(const std::string& path);
void check_array_output(const std::string& path);
/// For Compiler::save().
void check_program_output(const std::string& path);

}  // namespace triode
