// Calls that may use memory which is not among their operands.

#pragma once

#include <triode/ir/program.hpp>

namespace triode::python {

/// A library node with the attribute "keeps_pointers" may reach whatever it, or any other code, has
/// been given before. So each also gets as operands the arrays among the program's arguments, and
/// those that such a node may already have had. All but the `read_only` ones are outputs too.
Program with_kept_pointers(Program program, const FlatSet<Container>& read_only);

}  // namespace triode::python
