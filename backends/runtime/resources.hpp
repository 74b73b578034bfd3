// What the process may use of its machine, beyond what runtime.h tells.

#pragma once

namespace triode::runtime {

/// The bytes that can still be mapped under `ulimit -v` and `ulimit -d`; infinite without those.
double address_space_left();

/// The most threads that any caller has had so far.
int most_threads_in_use();

}  // namespace triode::runtime
