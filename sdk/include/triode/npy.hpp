// NumPy's .npy and .npz files. Errors name the file, the member and the cause.

#pragma once

#include <string>
#include <utility>
#include <vector>

#include <triode/ir/tensor.hpp>

namespace triode {

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// Gives native byte order and keeps Fortran order.
Tensor read_npy(const std::string& path);
NamedTensors read_npz(const std::string& path);

/// Take any strides. The file is replaced whole or not at all.
void write_npy(const std::string& path, const Tensor& tensor);
void write_npz(const std::string& path, const NamedTensors& tensors);

}  // namespace triode
