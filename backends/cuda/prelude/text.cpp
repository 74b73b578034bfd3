#include "text.hpp"

namespace triode::cuda {

const char* elementary_prelude() {
  return
#include "elementary.inc"
      ;
}

const char* device_prelude() {
  return
#ifdef __x86_64__
      "#define TRIODE_X86_HOST\n"
#endif
#include "device.inc"
      ;
}

const char* launch_prelude() {
  return
#include "launch.inc"
      ;
}

}  // namespace triode::cuda
