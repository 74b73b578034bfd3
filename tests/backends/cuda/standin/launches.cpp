// Launches and graphs, within the limits of compute capability 9.0.

#include <algorithm>
#include <cstring>
#include <list>
#include <optional>

#include "modules.hpp"

struct CUgraphNode_st {
  standin::Launch launch;
  std::size_t position;
};

struct CUgraph_st {
  std::list<CUgraphNode_st> nodes;
};

struct CUgraphExec_st {
  std::vector<standin::Launch> launches;
};

namespace standin {
namespace {

constexpr int resident_blocks = 2;

/// Copies the arguments. Nothing if the launch is beyond the limits.
std::optional<Launch> prepare(CUfunction function, StandinSides grid, StandinSides block,
                              unsigned shared, void** arguments) {
  const std::size_t threads = std::size_t{block.x} * block.y * block.z;
  if (std::min({grid.x, grid.y, grid.z}) == 0 || grid.x > INT32_MAX ||
      std::max(grid.y, grid.z) > 65535 || threads == 0 ||
      threads > static_cast<std::size_t>(function->most_threads) || block.z > 64 ||
      shared > static_cast<unsigned>(function->most_dynamic_shared))
    return std::nullopt;
  Launch launch{function->kernel, function->poison_shared, grid, block, false, {}};
  for (int k = 0; k < function->kernel->count; ++k)
    launch.arguments.emplace_back(static_cast<char*>(arguments[k]), function->kernel->sizes[k]);
  return launch;
}

std::optional<Launch> prepare(const CUDA_KERNEL_NODE_PARAMS& node) {
  return prepare(node.func, {node.gridDimX, node.gridDimY, node.gridDimZ},
                 {node.blockDimX, node.blockDimY, node.blockDimZ}, node.sharedMemBytes,
                 node.kernelParams);
}

/// A view of nothing may point outside its storage, or lie in none.
bool is_reachable(const char* pointer) {
  constexpr std::uintptr_t slack = 1 << 20;
  return reinterpret_cast<std::uintptr_t>(pointer) + slack < 2 * slack || is_pinned(pointer) ||
         is_in_arena(pointer) || is_on_device(pointer, 0);
}

void submit(Launch launch) {
  enqueue([launch = std::move(launch)] {
    for (int k = 0; k < launch.kernel->count; ++k) {
      const char* pointer = nullptr;
      if (launch.kernel->pointers[k])
        std::memcpy(&pointer, launch.arguments[k].data(), sizeof pointer);
      if (!is_reachable(pointer))
        return fail_later(CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel is given host memory");
    }
    run(launch);
  });
}

}  // namespace
}  // namespace standin

using namespace standin;

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream, void** arguments,
                        void**) {
  const auto lock = enter();
  if (const CUresult status = admit()) return status;
  std::optional<Launch> launch = prepare(function, {gx, gy, gz}, {bx, by, bz}, shared, arguments);
  if (!launch) return CUDA_ERROR_INVALID_VALUE;
  submit(std::move(*launch));
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int, size_t) {
  *blocks = resident_blocks;
  return CUDA_SUCCESS;
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz,
                                   unsigned bx, unsigned by, unsigned bz, unsigned shared, CUstream,
                                   void** arguments) {
  const auto lock = enter();
  if (const CUresult status = admit()) return status;
  int processors = 0;
  cuDeviceGetAttribute(&processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0);
  if (std::size_t{gx} * gy * gz > static_cast<std::size_t>(resident_blocks) * processors)
    return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
  std::optional<Launch> launch = prepare(function, {gx, gy, gz}, {bx, by, bz}, shared, arguments);
  if (!launch) return CUDA_ERROR_INVALID_VALUE;
  launch->cooperative = true;
  submit(std::move(*launch));
  return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph* graph, unsigned) {
  const auto lock = enter();
  if (const CUresult status = admit()) return status;
  *graph = new CUgraph_st;
  return ++standin_state.handles, CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  const auto lock = enter();
  delete graph;
  return --standin_state.handles, CUDA_SUCCESS;
}

/// It takes chains alone, since a node with no path to the others would run in no certain order.
CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  const auto lock = enter();
  if (const CUresult status = admit()) return status;
  std::optional<Launch> launch = prepare(*parameters);
  if (!launch) return CUDA_ERROR_INVALID_VALUE;
  if (!graph->nodes.empty() && (count != 1 || *after != &graph->nodes.back()))
    return fault(CUDA_ERROR_INVALID_VALUE, "a graph's node does not follow the one before");
  *node = &graph->nodes.emplace_back(CUgraphNode_st{std::move(*launch), graph->nodes.size()});
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiate(CUgraphExec* ready, CUgraph graph, unsigned long long) {
  const auto lock = enter();
  if (const CUresult status = admit()) return status;
  ++standin_state.graphs_built;
  *ready = new CUgraphExec_st;
  for (const CUgraphNode_st& node : graph->nodes) (*ready)->launches.push_back(node.launch);
  return ++standin_state.handles, CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec ready) {
  const auto lock = enter();
  delete ready;
  return --standin_state.handles, CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec ready, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* parameters) {
  const auto lock = enter();
  if (const CUresult status = admit()) return status;
  std::optional<Launch> launch = prepare(*parameters);
  if (!launch) return CUDA_ERROR_INVALID_VALUE;
  ready->launches.at(node->position) = std::move(*launch);
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec ready, CUstream) {
  const auto lock = enter();
  if (const CUresult status = admit()) return status;
  ++standin_state.graph_launches;
  for (const Launch& launch : ready->launches) submit(launch);
  return CUDA_SUCCESS;
}
