// NCCL's point-to-point calls. A message is a file in a folder that the unique id names.

#if __has_include(<nccl.h>)

#include <nccl.h>

#include <cstring>
#include <filesystem>
#include <map>
#include <thread>

#include <triode/support/files.hpp>

#include "standin.hpp"

struct ncclComm {
  std::string folder;
  int rank, size;
  std::map<std::pair<int, int>, int> counts{};

  std::string next(int from, int to) {
    return triode::format("{}/{}-{}-{}", folder, from, to, counts[{from, to}]++);
  }
};

namespace {
using namespace standin;

thread_local int groups = 0;

/// Outside a group, two ranks that both send first would wait for each other.
bool is_sound(const void* data, size_t count, ncclDataType_t type, int peer, ncclComm_t comm) {
  const bool sound = groups > 0 && type == ncclUint8 && peer >= 0 && peer < comm->size &&
                     has_context() && is_on_device(data, count);
  if (!sound) fault(CUDA_ERROR_INVALID_VALUE, "a message is malformed");
  ++standin_state.messages;
  return sound;
}

}  // namespace

const char* ncclGetErrorString(ncclResult_t) { return "invalid usage"; }
ncclResult_t ncclGroupStart() { return ++groups, ncclSuccess; }
ncclResult_t ncclGroupEnd() { return groups-- > 0 ? ncclSuccess : ncclInvalidUsage; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  static const triode::TemporaryFolder folder;
  std::snprintf(id->internal, sizeof id->internal, "%s", folder.path().c_str());
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int size, ncclUniqueId id, int rank) {
  if (!has_context() || !std::filesystem::create_directory(
                            triode::format("{}/device{}", id.internal, standin_state.device)))
    return ncclInvalidUsage;
  *comm = new ncclComm{id.internal, rank, size};
  return ncclSuccess;
}

ncclResult_t ncclSend(const void* data, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t) {
  const auto lock = enter();
  if (!is_sound(data, count, type, peer, comm) || drain() != CUDA_SUCCESS) return ncclInvalidUsage;
  const Access access;
  triode::write_file(comm->next(comm->rank, peer), {static_cast<const char*>(data), count});
  return ncclSuccess;
}

ncclResult_t ncclRecv(void* data, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t) {
  const auto lock = enter();
  if (!is_sound(data, count, type, peer, comm)) return ncclInvalidUsage;
  enqueue([=, path = comm->next(peer, comm->rank)] {
    while (!std::filesystem::exists(path))
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    const std::string bytes = triode::read_file(path);
    std::filesystem::remove(path);
    if (bytes.size() != count)
      return fail_later(CUDA_ERROR_UNKNOWN, "a message has another size than was expected");
    std::memcpy(data, bytes.data(), count);
  });
  return ncclSuccess;
}

#endif
