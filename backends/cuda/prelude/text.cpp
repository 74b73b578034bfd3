#include "text.hpp"

namespace triode::cuda {

const char* device_prelude() {
  return
#include "device.inc"
      ;
}

const char* launch_prelude() {
  return
#include "launch.inc"
      ;
}

}  // namespace triode::cuda
