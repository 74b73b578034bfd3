// Shards to and from .npy files, with no rank holding more than its own.

#include <fcntl.h>
#include <unistd.h>

#include <triode/support/files.hpp>

#include "../npy_format.hpp"
#include "../staging.hpp"
#include "world.hpp"

namespace triode::sharding {
namespace {

using detail::together;

void require(bool done, const std::string& path) {
  if (!done) fail("cannot write '{}': {}", path, std::strerror(errno));
}

/// Of the ranks that hold copies of a shard, the first writes it.
bool is_writer(const Sharding& sharding) {
  for (int m = 0; m < std::ssize(sharding.mesh); ++m)
    if (std::ranges::count(sharding.axes, m) == 0 && sharding.coordinate(rank(), m) != 0)
      return false;
  return true;
}

/// `name` is for messages.
void write_part(const std::string& path, const std::string& name, const Tensor& array) {
  if (array.sharding ? !is_writer(array.sharding) : rank() != 0) return;
  Tensor host = array;
  if (!array.place.empty()) {
    host = Tensor::zeros(array.dtype, array.shape);
    detail::courier(array.place).copy(array, host);
  }
  if (!array.sharding) return write_npy(path, host);

  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  require(file >= 0, name);
  const std::shared_ptr<void> closer(nullptr, [file](void*) { ::close(file); });
  const auto put = [&](const char* bytes, std::int64_t count, std::int64_t offset) {
    for (ssize_t done = 0; count > 0; bytes += done, count -= done, offset += done)
      require((done = ::pwrite(file, bytes, count, offset)) > 0, name);
  };
  const std::string header = triode::detail::encode_header(array.outline(), false);
  if (rank() == 0) put(header.data(), std::ssize(header), 0);
  const char* next = host.as<char>();
  const int width = size_of(array.dtype);
  triode::detail::each_run(array.whole, array.sharding, rank(),
                           [&](std::int64_t first, std::int64_t count) {
                             put(std::exchange(next, next + count * width), count * width,
                                 std::ssize(header) + first * width);
                           });
  require(::fsync(file) == 0, name);
}

/// `write` is given a folder that every rank knows, and `finish` the first rank's staging.
void staged(const std::string& path, const std::function<void(const std::string&)>& write,
            const std::function<void(const triode::detail::Staging&)>& finish) {
  std::optional<triode::detail::Staging> staging;
  together([&] {
    if (rank() == 0) staging.emplace(path);
  });
  const std::string folder = detail::ranks().broadcast(staging ? staging->folder() : "");
  together([&] { write(folder); });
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
  detail::courier(place).copy(host, array);
  return array;
}

void save(const std::string& path, const Tensor& array) {
  staged(
      path, [&](const std::string& folder) { write_part(folder + "/.part", path, array); },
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
      write_part(files.back().second, path, array);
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
