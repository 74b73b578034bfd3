// The launches of one call, which in a loop are gathered into batches and replayed as CUDA graphs.
//
// The host runs the loop as usual, so a graph never decides anything. A batch becomes a graph when
// its sequence of kernels comes for the second time; after that only the nodes whose arguments or
// shapes have changed are set again. The graphs are kept for the program's next call.

#pragma once

#include <map>

#include "module.hpp"

namespace triode::cuda::detail {

class Queue {
 public:
  struct Launch {
    CUfunction function;
    const char* name;
    Sides grid, block;
    bool cooperative;
    unsigned shared_bytes;
    std::vector<std::array<std::uint64_t, 2>> arguments{};

    bool operator==(const Launch&) const = default;
  };

  /// `program` identifies kernels that stay loaded for as long as the process, or is null.
  explicit Queue(const void* program);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  void add(Launch launch);
  /// Hands whatever has been gathered to the driver, one by one.
  void flush();
  bool is_gathering() const { return loops_ > 0 || !batch_.empty(); }

  void begin_loop();
  void iterate();
  void end_loop() { --loops_; }

 private:
  class Graph;
  /// Null for a sequence that has come once.
  using Graphs = std::map<std::vector<CUfunction>, std::unique_ptr<Graph>>;
  struct Kept;

  const void* program_;
  int loops_ = 0;
  int iterations_ = 0;
  std::vector<Launch> batch_;
  Graphs graphs_;
};

}  // namespace triode::cuda::detail
