// Recent results of arithmetic. Analyses build the same few expressions again and again, and
// finding one is ten times as quick as putting it in canonical form.

#pragma once

#include <triode/symbolic/sym.hpp>

namespace triode::detail {

using SymFunction = Sym (*)(const Sym&, const Sym&);

/// function(a, b). Each thread has its own table, of a fixed size.
Sym remembered(SymFunction function, const Sym& a, const Sym& b = 0);

}  // namespace triode::detail
