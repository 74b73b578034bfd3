#include "world.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <utility>

#include <triode/ir/memory.hpp>
#include <triode/plugin/registry.hpp>

namespace triode::sharding {
namespace {

std::atomic<std::int64_t> sent;
/// The program has asked for a mesh of one rank, and so means to work alone.
std::atomic<bool> works_alone;

/// `srun` without PMI starts its tasks with no way for them to meet, and so does a launcher of
/// another MPI. Each would take itself for the whole job.
void check_tasks_have_met() {
  if (works_alone || detail::ranks().size() > 1 || std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr)
    return;
  for (const char* variable : {"SLURM_STEP_NUM_TASKS", "PMI_SIZE"})
    if (const char* tasks = std::getenv(variable); tasks != nullptr && std::atoi(tasks) > 1)
      fail(
          "this is one of {} tasks that were started without a way for MPI to join them, so each "
          "would take itself for the only rank; start them with 'srun --mpi=pmix' or with mpirun, "
          "or unset {} if they are to work apart",
          tasks, variable);
}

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
  void write(const std::string& path, std::span<const Extent> extents, const void* data) override {
    std::ofstream(path, std::ios::app).close();
    std::ofstream file(path, std::ios::binary | std::ios::in);
    const auto* next = static_cast<const char*>(data);
    for (const auto& [offset, size] : extents)
      file.seekp(offset).write(std::exchange(next, next + size), size);
    if (file.close(); !file) fail("{}", std::strerror(errno));
  }
  bool all_have_failed() override { return true; }
  void abort(int status) override { std::_Exit(status); }
};

/// It stays open for as long as the process lives.
Communicator& open(const std::string& name, Ranks* ranks, const char* otherwise) {
  const Registry registry(Settings::load());
  const auto* transport = registry.find<Transport>(name);
  if (transport == nullptr)
    fail("{}{}", otherwise,
         join(registry.problems(), "", [](const std::string& problem) { return "\n" + problem; }));
  return **new std::shared_ptr<Communicator>(transport->open(ranks));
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

Communicator& detail::communicator(const std::string& place) {
  if (place.empty()) return ranks();
  if (place != "device") fail("a shard cannot lie in {} memory", place);
  static Communicator& device =
      open(place, &ranks(),
           "shards on GPUs need the CUDA Toolkit, which was not found when Triode was built");
  return device;
}

Tensor detail::on_host(const Tensor& array) {
  if (array.place.empty()) return array;
  Tensor host = Tensor::zeros(array.dtype, array.shape);
  communicator(array.place).copy(array, host);
  return host;
}

int rank() { return check_tasks_have_met(), detail::ranks().rank(); }
int size() { return check_tasks_have_met(), detail::ranks().size(); }
std::int64_t bytes_sent() { return sent; }
void detail::count_sent(std::int64_t bytes) { sent += bytes; }

void detail::check_mesh(const std::vector<int>& mesh) {
  const int wanted = Sharding{mesh}.ranks();
  if (wanted == 1) works_alone = true;
  if (wanted != size())
    raise("ValueError",
          format("a mesh of ({}) needs {} ranks, and this job has {}; start it with mpirun -n {}",
                 join(mesh), wanted, size(), wanted));
}

void fail_together(const std::string& cause) {
  if (detail::ranks().all_have_failed()) return;
  std::fflush(stdout);
  std::fputs(format("rank {}: {}\n", detail::ranks().rank(), cause).c_str(), stderr);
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
  std::int64_t first = failure ? ranks().rank() : ranks().size();
  ranks().all_reduce({DType::i64, &first}, Prim::min);
  if (first == ranks().size()) return;
  constexpr std::int64_t room = 4096;
  if (first != ranks().rank()) cause.clear();
  cause.resize(room);
  ranks().all_reduce({DType::u8, cause.data(), {room}, {1}}, Prim::bit_or);
  if (failure) std::rethrow_exception(failure);
  fail("on rank {}: {}", first, cause.substr(0, cause.find('\0')));
}

}  // namespace triode::sharding
