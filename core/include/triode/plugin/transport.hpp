// Transports carry data between the ranks of a job. Every member but abort() is for one thread at a
// time, and all ranks must make the same calls in the same order.

#pragma once

#include <functional>
#include <span>

#include <triode/ir/prim.hpp>
#include <triode/ir/tensor.hpp>
#include <triode/plugin/extension.hpp>

namespace triode {

/// Moves arrays that lie in one place.
class Communicator {
 public:
  /// A dense array on its way to or from a rank. Those between two ranks keep their order.
  struct Message {
    int peer;
    Tensor block;
  };

  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  /// Row-major and uninitialised.
  virtual Tensor allocate(DType dtype, std::vector<std::int64_t> shape) = 0;
  /// With any strides. One of the two may lie on the host.
  virtual void copy(const Tensor& from, const Tensor& to) = 0;
  /// Starts them all, and returns what waits for the incoming ones.
  virtual std::function<void()> post(std::vector<Message> outgoing,
                                     std::vector<Message> incoming) = 0;
};

/// The job that this process is a rank of. It is also the communicator for the host's memory.
class Ranks : public Communicator {
 public:
  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Among the ranks on this machine.
  virtual int local_rank() const = 0;
  virtual int local_size() const = 0;

  /// Combines a dense array on the host in place, among the ranks that give the same `group`. `key`
  /// names the way in which the ranks are grouped.
  virtual void all_reduce(const Tensor& array, Prim prim, const std::string& key = "",
                          int group = 0) = 0;
  /// Gives every rank what rank 0 has.
  virtual std::string broadcast(std::string bytes) = 0;

  /// Bytes, and where in a file they belong.
  struct Extent {
    std::int64_t offset;
    std::int64_t size;
  };
  /// Makes one file of all the ranks' extents. Each rank gives its own in rising order, with their
  /// bytes one after another in `data`. Throws Error, with the cause alone, where writing fails.
  virtual void write(const std::string& path, std::span<const Extent> extents,
                     const void* data) = 0;

  /// For a rank that has failed: whether all the others say within a few seconds that they have
  /// too.
  virtual bool all_have_failed() = 0;
  /// Ends every rank.
  [[noreturn]] virtual void abort(int status) = 0;
};

/// "mpi" gives the ranks. One that is named after a place gives the communicator for that place.
class Transport : public Extension {
 public:
  static constexpr auto kind = "transport";

  /// `ranks` is null for the transport that gives them.
  virtual std::shared_ptr<Communicator> open(Ranks* ranks) const = 0;
};

}  // namespace triode
