// The flag by which a caller stops the programs that its thread runs.

#include <triode/runtime.h>

namespace {

constexpr int never = 0;
thread_local const int* watched = &never;

}  // namespace

void triode_set_interrupt(const int* flag) { watched = flag != nullptr ? flag : &never; }

const int* triode_interrupt() { return watched; }
