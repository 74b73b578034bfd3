// The kernels of a cubin, and the types of their parameters.

#pragma once

#include <triode/cuda.hpp>

namespace triode::cuda::detail {

struct Signature {
  std::string symbol;
  std::string name;
  /// Absent for an `extern "C"` kernel, whose symbol does not tell.
  std::optional<std::vector<std::string>> types;
};

/// None if the image is neither a cubin nor PTX.
std::vector<Signature> kernels_of(const std::string& image);

/// Fills in the types that are absent, by compiling the source again with a template instantiated
/// on each such kernel's type. They stay absent if that fails, as it does within a namespace.
void probe(std::vector<Signature>& kernels, const std::string& source, const SourceOptions& options,
           const Settings& settings);

/// The bytes of an argument. Throws TypeError or OverflowError, naming `what`, if it does not fit.
std::string pack(const Value& value, const Function::Parameter& parameter, const std::string& what);

}  // namespace triode::cuda::detail
