#include "gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <array>

#include <triode/support/diagnostic.hpp>

namespace triode::sdfg {
namespace {

constexpr std::size_t most_bytes = 256 << 20;
/// A window of the usual size, with gzip's header.
constexpr int gzip_format = MAX_WBITS + 16;

/// Until the stream ends or fails, or the result is too large.
int pump(z_stream& stream, const std::string& bytes, std::string& result,
         int (*step)(z_streamp, int), int flush) {
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(std::min(bytes.size(), most_bytes));
  std::array<char, 1 << 16> block;
  int status = Z_OK;
  while (status == Z_OK && result.size() < most_bytes) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    status = step(&stream, flush);
    result.append(block.data(), block.size() - stream.avail_out);
  }
  return status;
}

}  // namespace

std::string gunzip(const std::string& bytes, const std::string& path) {
  z_stream stream{};
  if (inflateInit2(&stream, gzip_format) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_streamp)> ending(&stream, inflateEnd);
  std::string result;
  const int status = pump(stream, bytes, result, inflate, Z_NO_FLUSH);
  if (status == Z_OK) fail("'{}' expands to more than {} bytes", path, most_bytes);
  if (status != Z_STREAM_END) fail("'{}' is truncated or damaged", path);
  return result;
}

std::string gzip(const std::string& bytes) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_format, 8,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_streamp)> ending(&stream, deflateEnd);
  std::string result;
  if (bytes.size() > most_bytes || pump(stream, bytes, result, deflate, Z_FINISH) != Z_STREAM_END)
    fail("the graph has more than the {} bytes that an .sdfgz file may hold", most_bytes);
  return result;
}

}  // namespace triode::sdfg
