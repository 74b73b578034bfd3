#include "queue.hpp"

#include <list>
#include <mutex>
#include <utility>

namespace triode::cuda::detail {
namespace {

/// Enough launches to make up for launching a graph, and few enough to build one quickly.
constexpr std::size_t least_batch = 32;
constexpr std::size_t most_batch = 1024;
constexpr std::size_t most_sequences = 32;

std::vector<void*> addresses_of(Queue::Launch& launch) {
  std::vector<void*> addresses;
  for (auto& argument : launch.arguments) addresses.push_back(argument.data());
  return addresses;
}

void start(Queue::Launch& one) {
  std::vector<void*> arguments = addresses_of(one);
  if (!one.cooperative)
    return launch(one.function, one.name, one.grid, one.block, arguments.data(), one.shared_bytes);
  int resident = 0;
  TRIODE_CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &resident, one.function, one.block[0], 0);
  TRIODE_CU(cuLaunchCooperativeKernel, one.function,
            std::min<unsigned>(one.grid[0], resident * device().processors), 1, 1, one.block[0], 1,
            1, 0, nullptr, arguments.data());
}

}  // namespace

class Queue::Graph {
 public:
  explicit Graph(std::vector<Launch> batch) : launches_(std::move(batch)) {
    CUgraph graph = nullptr;
    TRIODE_CU(cuGraphCreate, &graph, 0);
    graph_.reset(graph, [](CUgraph old) { TRIODE_CU_QUIETLY(cuGraphDestroy, old); });
    for (Launch& launch : launches_) {
      CUgraphNode node = nullptr;
      TRIODE_CU(cuGraphAddKernelNode, &node, graph, nodes_.empty() ? nullptr : &nodes_.back(),
                nodes_.empty() ? 0 : 1, Node(launch).get());
      nodes_.push_back(node);
    }
    CUgraphExec ready = nullptr;
    TRIODE_CU(cuGraphInstantiate, &ready, graph, 0);
    ready_.reset(ready, [](CUgraphExec old) { TRIODE_CU_QUIETLY(cuGraphExecDestroy, old); });
  }

  void update(std::vector<Launch> batch) {
    for (std::size_t k = 0; k < batch.size(); ++k)
      if (batch[k] != launches_[k])
        TRIODE_CU(cuGraphExecKernelNodeSetParams, ready_.get(), nodes_[k], Node(batch[k]).get());
    launches_ = std::move(batch);
  }

  void run() const { TRIODE_CU(cuGraphLaunch, ready_.get(), nullptr); }

 private:
  struct Node {
    std::vector<void*> arguments;
    CUDA_KERNEL_NODE_PARAMS filled{};

    explicit Node(Launch& launch) : arguments(addresses_of(launch)) {
      filled.func = launch.function;
      std::tie(filled.gridDimX, filled.gridDimY, filled.gridDimZ) = std::tuple_cat(launch.grid);
      std::tie(filled.blockDimX, filled.blockDimY, filled.blockDimZ) = std::tuple_cat(launch.block);
      filled.sharedMemBytes = launch.shared_bytes;
      filled.kernelParams = arguments.data();
    }

    const CUDA_KERNEL_NODE_PARAMS* get() const { return &filled; }
  };

  std::vector<Launch> launches_;
  std::vector<CUgraphNode> nodes_;
  std::shared_ptr<CUgraph_st> graph_;
  std::shared_ptr<CUgraphExec_st> ready_;
};

/// The graphs of the latest few programs that are not running.
struct Queue::Kept {
  static constexpr std::size_t most_programs = 8;

  /// It is never destroyed, because the driver may have gone by then.
  static Kept& instance() {
    static Kept& kept = *new Kept;
    return kept;
  }

  std::mutex mutex;
  std::list<std::pair<const void*, Graphs>> programs;
};

Queue::Queue(const void* program) : program_(program) {}

Queue::~Queue() {
  if (graphs_.empty() || program_ == nullptr) return;
  Kept& kept = Kept::instance();
  const std::lock_guard lock(kept.mutex);
  kept.programs.emplace_front(program_, std::move(graphs_));
  if (kept.programs.size() > Kept::most_programs) kept.programs.pop_back();
}

void Queue::begin_loop() {
  if (++loops_ > 1 || !graphs_.empty()) return;
  Kept& kept = Kept::instance();
  const std::lock_guard lock(kept.mutex);
  const auto own =
      std::ranges::find(kept.programs, program_, &std::pair<const void*, Graphs>::first);
  if (own == kept.programs.end()) return;
  graphs_ = std::move(own->second);
  kept.programs.erase(own);
}

void Queue::add(Launch launch) {
  if (loops_ > 0 && !launch.cooperative && batch_.size() < most_batch) {
    batch_.push_back(std::move(launch));
    return;
  }
  flush();
  start(launch);
}

void Queue::flush() {
  iterations_ = 0;
  for (Launch& launch : std::exchange(batch_, {})) start(launch);
}

/// An even number of iterations leaves two buffers that are swapped where they were.
void Queue::iterate() {
  if (batch_.empty() || ++iterations_ % 2 != 0 || batch_.size() < least_batch) return;
  std::vector<CUfunction> sequence;
  for (const Launch& launch : batch_) sequence.push_back(launch.function);
  const auto known = graphs_.find(sequence);
  if (known == graphs_.end()) {
    if (graphs_.size() < most_sequences) graphs_.emplace(std::move(sequence), nullptr);
    return flush();
  }
  std::unique_ptr<Graph>& graph = known->second;
  if (graph) {
    // One that fails halfway is not kept.
    std::unique_ptr<Graph> taken = std::move(graph);
    taken->update(std::exchange(batch_, {}));
    graph = std::move(taken);
  } else {
    graph = std::make_unique<Graph>(std::exchange(batch_, {}));
  }
  graph->run();
}

}  // namespace triode::cuda::detail
