#include "world.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include <triode/ir/memory.hpp>
#include <triode/plugin/registry.hpp>

namespace triode::sharding {
namespace {

std::atomic<std::int64_t> sent;

class Alone final : public Ranks {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  int local_rank() const override { return 0; }
  int local_size() const override { return 1; }

  Tensor allocate(DType dtype, std::vector<std::int64_t> shape) override {
    return Tensor::zeros(dtype, std::move(shape));
  }
  void copy(const Tensor& from, const Tensor& to) override { copy_elements(from, to); }
  std::function<void()> post(std::vector<Message>, std::vector<Message>) override {
    return [] {};
  }
  void all_reduce(const Tensor&, Prim, const std::string&, int) override {}
  std::string broadcast(std::string bytes) override { return bytes; }
  bool all_have_failed() override { return true; }
  void abort(int status) override { std::_Exit(status); }
};

/// It stays open for as long as the process lives.
Courier& open(const std::string& name, Ranks* ranks, const char* otherwise) {
  const Registry registry(Settings::load());
  const auto* transport = registry.find<Transport>(name);
  if (transport == nullptr)
    fail("{}{}", otherwise,
         join(registry.problems(), "", [](const std::string& problem) { return "\n" + problem; }));
  return **new std::shared_ptr<Courier>(transport->open(ranks));
}

}  // namespace

bool is_launched() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"})
    if (std::getenv(variable) != nullptr) return true;
  return false;
}

Ranks& detail::ranks() {
  static Ranks& job =
      is_launched() ? static_cast<Ranks&>(open(
                          "mpi", nullptr,
                          "running on ranks needs Open MPI, both when Triode is built and here"))
                    : *new Alone;
  return job;
}

Courier& detail::courier(const std::string& place) {
  if (place.empty()) return ranks();
  if (place != "device") fail("a shard cannot lie in {} memory", place);
  static Courier& device =
      open(place, &ranks(),
           "shards on GPUs need the CUDA Toolkit, which was not found when Triode was built");
  return device;
}

int rank() { return detail::ranks().rank(); }
int size() { return detail::ranks().size(); }
std::int64_t bytes_sent() { return sent; }
void detail::count_sent(std::int64_t bytes) { sent += bytes; }

void detail::check_mesh(const std::vector<int>& mesh) {
  if (const int wanted = Sharding{mesh}.ranks(); wanted != size())
    raise("ValueError",
          format("a mesh of ({}) needs {} ranks, and this job has {}; start it with mpirun -n {}",
                 join(mesh), wanted, size(), wanted));
}

void fail_together(const std::string& cause) {
  if (detail::ranks().all_have_failed()) return;
  std::fflush(stdout);
  std::fputs(format("rank {}: {}\n", rank(), cause).c_str(), stderr);
  detail::ranks().abort(1);
}

void detail::together(const std::function<void()>& work) {
  std::exception_ptr failure;
  std::string cause;
  try {
    work();
  } catch (const std::exception& error) {
    failure = std::current_exception();
    const auto* own = dynamic_cast<const Error*>(&error);
    cause = own ? own->diagnostic().message : error.what();
  }
  // Unlike a reduction, this waits without spinning, which leaves the cores to the first rank.
  ranks().broadcast("");
  std::int64_t first = failure ? rank() : size();
  ranks().all_reduce({DType::i64, &first}, Prim::min);
  if (first == size()) return;
  constexpr std::int64_t room = 4096;
  if (first != rank()) cause.clear();
  cause.resize(room);
  ranks().all_reduce({DType::u8, cause.data(), {room}, {1}}, Prim::bit_or);
  if (failure) std::rethrow_exception(failure);
  fail("on rank {}: {}", first, cause.substr(0, cause.find('\0')));
}

}  // namespace triode::sharding
