// What the plugin needs of its run-time library.

#pragma once

#include <triode/runtime.h>

#pragma GCC visibility push(default)
extern "C" {
triode_routine triode_draw, triode_seed;

/// The operands that follow the state, of which the last is the result. Each is a letter for its
/// type: 'f' and 'd' for the floats, 'i' for i64 and 'u' for u64. It is a capital if the
/// distribution takes that operand's last axis whole. Null if there is no such distribution.
const char* triode_operands_of_draw(const char* distribution);
}
#pragma GCC visibility pop
