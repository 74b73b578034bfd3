// Arguments from the command line.

#pragma once

#include <triode/triode.hpp>

namespace triode::driver {

struct Source {
  std::string name;  ///< Empty for an .npz file.
  std::string path;
};

Source parse_source(const std::string& text);

/// Null if none has that name.
const Tensor* find(const NamedTensors& arguments, const std::string& name);

/// An int, a float, True or False; nothing for any other text.
std::optional<Scalar> read_scalar(std::string_view text);

/// Reads each IN.npz or NAME=FILE.npy, then each NAME=VALUE. A later one replaces its namesake. The
/// members of an archive are spares.
ReadOptions gather_inputs(const std::vector<std::string>& sources,
                          const std::vector<std::string>& definitions, const Portion& portion);

}  // namespace triode::driver
