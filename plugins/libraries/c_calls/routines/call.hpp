// What the plugin needs of its run-time library.

#pragma once

#include <triode/runtime.h>

constexpr int triode_most_c_arguments = 64;

#pragma GCC visibility push(default)
extern "C" {
/// Its text is the attribute "arguments" of the node in ../node.cpp, and then any space and the
/// attribute "lapack".
triode_routine triode_c_call;
}
#pragma GCC visibility pop
