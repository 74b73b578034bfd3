// The job that this process is a rank of.

#pragma once

#include <triode/plugin/transport.hpp>
#include <triode/sharding.hpp>

namespace triode::sharding::detail {

/// Joins the job when first called.
Ranks& ranks();
Communicator& communicator(const std::string& place);
/// The array itself, or a copy if it lies on a device.
Tensor on_host(const Tensor& array);
void count_sent(std::int64_t bytes);

/// Throws unless the mesh has exactly the job's ranks.
void check_mesh(const std::vector<int>& mesh);

/// If `work` throws on any rank, this does on all of them.
void together(const std::function<void()>& work);

[[noreturn]] inline void raise(const char* exception, std::string message) {
  throw Error(exception, {{}, std::move(message)});
}

}  // namespace triode::sharding::detail
