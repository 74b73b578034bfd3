// The machine that cost rules assume.
//
// It is a typical one, and not measured, so that a program gets the same recipe everywhere. Work is
// counted in additions, as in cost.hpp.

#pragma once

namespace triode {

struct MachineModel {
  /// In bytes: the cache of one core, and a safe share of the one that they have in common.
  int own_cache;
  int shared_cache;
  /// The work of storing an element and fetching it again.
  int round_trip;
  /// Less work than this takes less time than handing it to a thread does.
  int thread_grain;
  /// A loop of so many points keeps the widest vectors busy, for any type.
  int vector_points;
  /// The bytes of partial results that hide the latency of combining them.
  int accumulator_bytes;

  /// Of a GPU: the threads of a warp, those of a usual block, and about as many as run at once.
  int warp;
  int block_threads;
  int device_threads;
  /// The shared memory that a block may fill.
  int block_bytes;
  /// What each thread must have in flight from memory to reach the bandwidth.
  int bytes_in_flight;
};

const MachineModel& machine();

}  // namespace triode
