// The .npy encoding, which a plain file and each member of an .npz share: a magic string, a
// version, the length of the header, the header as a Python dictionary, then the elements.

#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <triode/ir/tensor.hpp>

namespace triode::detail {

/// Reads up to `size` bytes and returns how many; 0 means the end.
using ReadBytes = std::function<std::size_t(char* into, std::size_t size)>;

/// Reads to the end of the input. Throws Error with the cause alone, for the caller to locate.
Tensor decode_npy(const ReadBytes& read);

struct EncodedNpy {
  std::string header;
  Tensor dense;  ///< The tensor itself where its layout allows, otherwise a copy.

  std::string_view elements() const;
};

EncodedNpy encode_npy(const Tensor& tensor);

}  // namespace triode::detail
