// Shards to and from .npy files, with no rank holding more than its own.

#include <triode/outputs.hpp>
#include <triode/support/files.hpp>

#include "../files/npy_format.hpp"
#include "../files/staging.hpp"
#include "world.hpp"

namespace triode::sharding {
namespace {

using detail::on_host;
using detail::together;

bool is_first() { return detail::ranks().rank() == 0; }

/// Of the ranks that hold copies of a shard, the first writes it.
bool is_writer(const Sharding& sharding) {
  for (int m = 0; m < std::ssize(sharding.mesh); ++m)
    if (std::ranges::count(sharding.axes, m) == 0 && sharding.coordinate(rank(), m) != 0)
      return false;
  return true;
}

/// Where this rank's elements lie in the file, after a header of so many bytes.
std::vector<Ranks::Extent> extents_of(const Tensor& array, std::int64_t header) {
  std::vector<Ranks::Extent> extents;
  const int width = size_of(array.dtype);
  triode::detail::each_run(array.whole, array.sharding, rank(),
                           [&](std::int64_t first, std::int64_t count) {
                             if (count > 0)
                               extents.push_back({header + first * width, count * width});
                           });
  return extents;
}

/// Every rank calls it. `name` is for messages.
void write_array(const std::string& path, const std::string& name, const Tensor& array) {
  if (!array.sharding)
    return together([&] {
      if (is_first()) write_npy(path, on_host(array));
    });
  std::string header;
  Tensor own;
  std::vector<Ranks::Extent> extents;
  together([&] {
    header = triode::detail::encode_header(array.outline(), false);
    if (!is_writer(array.sharding)) return;
    own = on_host(array);
    extents = extents_of(array, std::ssize(header));
  });
  const auto write = [&](const std::vector<Ranks::Extent>& places, const void* data) {
    together([&] {
      try {
        detail::ranks().write(path, places, data);
      } catch (const Error& error) {
        fail("cannot write '{}': {}", name, error.diagnostic().message);
      }
    });
  };
  write(std::vector(is_first() ? 1 : 0, Ranks::Extent{0, std::ssize(header)}), header.data());
  write(extents, own.data);
}

/// `write` is given a folder that every rank knows, and `finish` the first rank's staging.
void staged(const std::string& path, const std::function<void(const std::string&)>& write,
            const std::function<void(const triode::detail::Staging&)>& finish) {
  std::optional<triode::detail::Staging> staging;
  together([&] {
    if (is_first()) check_array_output(path), staging.emplace(path);
  });
  write(detail::ranks().broadcast(staging ? staging->folder() : ""));
  together([&] {
    if (staging) finish(*staging);
  });
}

}  // namespace

Tensor load(const std::string& path, const NamedSharding& sharding, const std::string& place) {
  Tensor host;
  together([&] {
    host = read_npy(path, [&](const std::string&, const Tensor& outline) {
      return sharding.of_rank(outline.rank());
    });
  });
  if (place.empty()) return host;
  Tensor array = empty(host.dtype, host.whole, host.sharding, place);
  detail::communicator(place).copy(host, array);
  return array;
}

void save(const std::string& path, const Tensor& array) {
  staged(
      path, [&](const std::string& folder) { write_array(folder + "/.part", path, array); },
      [](const auto& staging) {
        std::filesystem::rename(staging.folder() + "/.part", staging.draft());
        staging.publish();
      });
}

void save(const std::string& path, const NamedTensors& arrays) {
  std::vector<std::pair<std::string, std::string>> files;
  const auto write = [&](const std::string& folder) {
    for (const auto& [name, array] : arrays) {
      files.emplace_back(name, format("{}/.part{}", folder, files.size()));
      write_array(files.back().second, path, array);
    }
  };
  staged(path, write, [&](const triode::detail::Staging& staging) {
    if (path.ends_with('/')) {
      std::filesystem::create_directory(staging.draft());
      for (const auto& [name, file] : files) {
        if (name.find('/') != std::string::npos) fail("the array '{}' cannot name a file", name);
        std::filesystem::rename(file, staging.draft() + name + ".npy");
      }
    } else {
      triode::detail::pack_npz(staging.draft(), path, files);
    }
    staging.publish();
  });
}

}  // namespace triode::sharding
