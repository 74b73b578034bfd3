// Arguments that are described rather than given.

#pragma once

#include <triode/ir/program.hpp>
#include <triode/npy.hpp>

namespace triode::server {

/// Zeros that take no memory until they are touched.
Tensor blank(DType dtype, std::vector<std::int64_t> shape);

/// Reads "u = float64[512, 512], steps = 20". The arrays are blank. Throws Error.
NamedTensors parse_arguments(const std::string& text);
std::string print_arguments(const NamedTensors& arguments);

const Tensor* find(const NamedTensors& arguments, const std::string& name);

/// Adds a value for each parameter that is neither there nor implied by a shape.
void complete(NamedTensors& arguments, const Program& program);

/// The same shape, with seeded elements: floats from 0.5 to 1.5, and others 0 or 1.
Tensor seeded(const Tensor& outline, std::uint64_t seed);

}  // namespace triode::server
