// Carrying blocks of sharded arrays between the GPUs of a job's ranks.

#pragma once

#include <triode/plugin/transport.hpp>

namespace triode::cuda::detail {

/// By NCCL if every rank has that and a GPU to itself, and otherwise through the hosts.
[[gnu::visibility("default")]] std::shared_ptr<Communicator> open_communicator(Ranks& ranks);

}  // namespace triode::cuda::detail
