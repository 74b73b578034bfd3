// The .npy encoding, which a plain file and each member of an .npz share: a magic string, a
// version, the length of the header, the header as a Python dictionary, then the elements.

#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <triode/npy.hpp>

namespace triode::detail {

/// Reads up to `size` bytes and returns how many; 0 means the end.
using ReadBytes = std::function<std::size_t(char* into, std::size_t size)>;

/// Passes over so many bytes, or returns false if they must be read.
using SkipBytes = std::function<bool(std::int64_t)>;

/// Throws Error with the cause alone, for the caller to locate.
Tensor decode_npy(const ReadBytes& read, const SkipBytes& skip, const std::string& name,
                  const Portion& portion);

/// Visits the stretches of a row-major array that make up a rank's shard, in order and in elements.
void each_run(const std::vector<std::int64_t>& whole, const Sharding& sharding, int rank,
              const std::function<void(std::int64_t first, std::int64_t count)>& visit);

std::string encode_header(const Tensor& tensor, bool fortran_order);

/// Makes an .npz `file`, which errors call `path`, of .npy files with their names.
void pack_npz(const std::string& file, const std::string& path,
              const std::vector<std::pair<std::string, std::string>>& members);

struct EncodedNpy {
  std::string header;
  Tensor dense;  ///< The tensor itself where its layout allows, otherwise a copy.

  std::string_view elements() const;
};

EncodedNpy encode_npy(const Tensor& tensor);

}  // namespace triode::detail
