// Arrays that are divided among the ranks of a job, with a rank for each device.
//
//   Tensor u = sharding::load("u.npy", sharding::get_named_sharding_from_shape({n, n}, 0));
//   compiler.compile(compiler.read("heat.py", {.inputs = {{"u", u}}}))({{"u", u}});
//   sharding::save("u.npy", u);
//
// A process that mpirun or srun started is one rank, and any other is a job of its own. Every rank
// must make the same calls here, and to compile and run sharded programs, in the same order.

#pragma once

#include <optional>

#include <triode/ir/program.hpp>
#include <triode/npy.hpp>

namespace triode::sharding {

/// Whether a launcher started this process.
bool is_launched();
/// Both throw Error in one of several tasks that srun has started without joining them.
int rank();
int size();
/// What this rank has sent to others so far. A reduction counts its operand once.
std::int64_t bytes_sent();

/// For a rank that has failed. Returns if the others all do likewise within a few seconds, and
/// otherwise prints the cause and ends the job, since they would wait for ever.
void fail_together(const std::string& cause);

struct Mesh {
  std::vector<int> shape;
  std::vector<std::string> axis_names;
};

/// For each leading axis of an array, the name of the mesh axis that cuts it, or "" for none.
using PartitionSpec = std::vector<std::string>;

struct NamedSharding {
  Mesh mesh;
  PartitionSpec spec;

  /// For an array with so many axes. Throws ValueError if the spec does not suit.
  Sharding of_rank(int axes) const;
};

/// Uninitialised, in the place "" or "device".
Tensor empty(DType dtype, std::vector<std::int64_t> shape, const Sharding& sharding,
             const std::string& place = "");
/// Each rank keeps its part of an array on the host that all of them have. Throws ValueError if a
/// sample of its elements differs between them.
Tensor shard(const Tensor& whole, const Sharding& sharding, const std::string& place = "");
Tensor reshard(const Tensor& array, const Sharding& sharding);
/// Gives every rank the whole array, or the box from `begin` to `end`, on the host.
Tensor gather(const Tensor& array, std::vector<std::int64_t> begin = {},
              std::vector<std::int64_t> end = {});

/// Each rank reads or writes its own part of an .npy file, which all of them must be able to see.
Tensor load(const std::string& path, const NamedSharding& sharding, const std::string& place = "");
void save(const std::string& path, const Tensor& array);
/// The same for an .npz file, or for NAME.npy in a folder whose path ends in a slash. Arrays that
/// are not sharded are taken from the first rank.
void save(const std::string& path, const NamedTensors& arrays);

// As in fdtdx.

/// Over all ranks, on a mesh whose one axis is called "shard".
NamedSharding get_named_sharding_from_shape(const std::vector<std::int64_t>& shape,
                                            int sharding_axis);
/// `backend` is "cpu" or "gpu". An axis of length one gives way to the first that is longer. Throws
/// ValueError if the ranks do not divide its length, unless `uneven`.
Tensor create_named_sharded_matrix(const std::vector<std::int64_t>& shape, const Scalar& value,
                                   int sharding_axis, DType dtype, const std::string& backend,
                                   bool uneven = false);
/// The bytes of all the matrices that have been created so, on all ranks together.
std::int64_t created_bytes();
inline int get_dtype_bytes(DType dtype) { return size_of(dtype); }
std::string pretty_print_sharding(const NamedSharding& sharding);

/// What one place in a distributed program sends.
struct Exchange {
  Span where;
  std::string array;
  /// "halo", "gather", "reduce", or "replicate" for an array that must be whole on every rank.
  std::string purpose;
  /// The iterations of the outermost loop around it, or zero if there is none. A while counts one.
  std::int64_t steps = 0;
  /// Over the whole run: from all ranks, and from the one that sends most.
  double bytes = 0;
  double most_bytes = 0;
  double most_messages = 0;
};

/// Works them out without running anything, for a program as the Distribute step leaves it.
std::vector<Exchange> exchanges(const Program& program,
                                const std::map<Symbol, std::int64_t>& values);

}  // namespace triode::sharding
