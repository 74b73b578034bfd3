// NumPy's .npy and .npz files. Errors name the file, the member and the cause.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <triode/ir/tensor.hpp>

namespace triode {

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// Given the name and the outline of an array, says how much of it to read: with a sharding this
/// rank's shard, and with an empty one all. Nothing leaves the elements unread and untouchable.
using Portion = std::function<std::optional<Sharding>(const std::string&, const Tensor&)>;

/// Takes the name of a member that cannot be read, and the message that would have been an Error.
using Unreadable = std::function<void(const std::string&, const std::string&)>;

/// Gives native byte order and, but for a shard, keeps Fortran order.
Tensor read_npy(const std::string& path, const Portion& portion = {});
NamedTensors read_npz(const std::string& path, const Portion& portion = {},
                      const Unreadable& unreadable = {});

/// Take any strides. The file is replaced whole or not at all.
void write_npy(const std::string& path, const Tensor& tensor);
void write_npz(const std::string& path, const NamedTensors& tensors);

}  // namespace triode
