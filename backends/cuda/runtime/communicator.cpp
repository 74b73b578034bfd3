#include "communicator.hpp"

#include <unistd.h>

#include <cstring>
#include <set>

#include <triode/cuda_array.hpp>
#include <triode/support/cache.hpp>
#include <triode/support/log.hpp>

#include "driver.hpp"

#if __has_include(<nccl.h>)
#include <nccl.h>
#endif

namespace triode::cuda::detail {
namespace {

class ThroughHosts : public Communicator {
 public:
  explicit ThroughHosts(Ranks& ranks) : ranks_(ranks) {}

  Tensor allocate(DType dtype, std::vector<std::int64_t> shape) override {
    return empty(dtype, std::move(shape));
  }

  void copy(const Tensor& from, const Tensor& to) override {
    from.place == to.place ? assign(Array(to), Array(from)) : transfer(from, to);
  }

  std::function<void()> post(std::vector<Message> outgoing,
                             std::vector<Message> incoming) override {
    for (Message& message : outgoing) message.block = to_host(Array(message.block));
    std::vector<Message> landing = incoming;
    for (Message& message : landing)
      message.block = ranks_.allocate(message.block.dtype, message.block.shape);
    return [incoming, landing, wait = ranks_.post(std::move(outgoing), landing)] {
      wait();
      for (std::size_t k = 0; k < incoming.size(); ++k)
        transfer(landing[k].block, incoming[k].block);
    };
  }

 protected:
  Ranks& ranks_;
};

#ifdef NCCL_MAJOR

const Library& nccl() {
  static const Library library(format("libnccl.so.{}", NCCL_MAJOR), "NCCL");
  return library;
}

#define TRIODE_NCCL(name, ...) check_status(TRIODE_SYMBOL(nccl(), name)(__VA_ARGS__), #name)

void check_status(ncclResult_t status, const char* call) {
  if (status != ncclSuccess)
    raise("CudaError",
          format("{} failed: {}", call, TRIODE_SYMBOL(nccl(), ncclGetErrorString)(status)));
}

/// Messages have a stream of their own, so that kernels on the default one run meanwhile.
class ByNccl final : public ThroughHosts {
 public:
  explicit ByNccl(Ranks& ranks) : ThroughHosts(ranks) {
    const Current context;
    trim_pool();
    ncclUniqueId id{};
    if (ranks.rank() == 0) TRIODE_NCCL(ncclGetUniqueId, &id);
    std::memcpy(id.internal, ranks.broadcast({id.internal, sizeof id}).data(), sizeof id);
    TRIODE_NCCL(ncclCommInitRank, &communicator_, ranks.size(), id, ranks.rank());
    TRIODE_CU(cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
  }

  std::function<void()> post(std::vector<Message> outgoing,
                             std::vector<Message> incoming) override {
    if (outgoing.empty() && incoming.empty()) return [] {};
    const Current context;
    const Event packed;
    packed.record();
    Stream::of(stream_).wait(packed);
    TRIODE_NCCL(ncclGroupStart);
    for (const auto& [peer, block] : outgoing)
      TRIODE_NCCL(ncclSend, block.data, block.size() * size_of(block.dtype), ncclUint8, peer,
                  communicator_, stream_);
    for (const auto& [peer, block] : incoming)
      TRIODE_NCCL(ncclRecv, block.data, block.size() * size_of(block.dtype), ncclUint8, peer,
                  communicator_, stream_);
    TRIODE_NCCL(ncclGroupEnd);
    const Event done;
    done.record(Stream::of(stream_));
    // The blocks return to the pool only once the default stream is behind their messages.
    return [done, outgoing = std::move(outgoing), incoming = std::move(incoming)] {
      Stream().wait(done);
    };
  }

 private:
  ncclComm_t communicator_ = nullptr;
  CUstream stream_ = nullptr;
};

/// Each rank may see only its own GPU, as Slurm arranges it, so their number says nothing.
bool has_a_gpu_each(Ranks& ranks) {
  constexpr std::size_t width = 32;
  std::array<char, 256> machine{};
  ::gethostname(machine.data(), machine.size() - 1);
  std::string all(width * ranks.size(), '\0');
  all.replace(width * ranks.rank(), width, Digest().add(machine.data()).add(bus_address()).hex());
  ranks.all_reduce({DType::u8, all.data(), {std::ssize(all)}, {1}}, Prim::bit_or);
  std::set<std::string> distinct;
  for (std::size_t at = 0; at < all.size(); at += width) distinct.insert(all.substr(at, width));
  return std::ssize(distinct) == ranks.size();
}

/// NCCL refuses two ranks on one GPU.
bool suits_nccl(Ranks& ranks) {
  if (!has_a_gpu_each(ranks)) return false;
  std::int64_t suits = 0;
  try {
    nccl();
    suits = 1;
  } catch (const Error& error) {
    log::at(log::Level::info, "{}", error.diagnostic().message);
  }
  ranks.all_reduce({DType::i64, &suits}, Prim::min);
  return suits != 0;
}

#endif

}  // namespace

std::shared_ptr<Communicator> open_communicator(Ranks& ranks) {
  device();
#ifdef NCCL_MAJOR
  if (ranks.size() > 1 && suits_nccl(ranks)) return std::make_shared<ByNccl>(ranks);
#endif
  log::at(log::Level::info, "shards on GPUs travel through the hosts");
  return std::make_shared<ThroughHosts>(ranks);
}

}  // namespace triode::cuda::detail
