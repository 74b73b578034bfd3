#include <triode/analysis/machine.hpp>

namespace triode {

const MachineModel& machine() {
  static constexpr MachineModel typical{.own_cache = 1 << 19,
                                        .shared_cache = 12 << 20,
                                        .round_trip = 40,
                                        .thread_grain = 1 << 14,
                                        .vector_points = 64,
                                        .accumulator_bytes = 128,
                                        .warp = 32,
                                        .block_threads = 256,
                                        .device_threads = 1 << 18,
                                        .block_bytes = 40 << 10,
                                        .bytes_in_flight = 32};
  return typical;
}

}  // namespace triode
