#include <triode/npy.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include <triode/ir/memory.hpp>
#include <triode/outputs.hpp>
#include <triode/sharding.hpp>
#include <triode/support/files.hpp>

#include "npy_format.hpp"

namespace triode {
namespace {

using detail::ReadBytes;
using Extents = std::vector<std::int64_t>;

constexpr std::string_view magic = "\x93NUMPY";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr std::size_t max_rank = 64;
constexpr std::size_t max_header_bytes = 1 << 20;
constexpr std::size_t header_alignment = 64;

/// "f8" for float64.
std::string type_code(DType t) {
  constexpr std::string_view kinds = "biiiiuuuuffccf";
  static_assert(kinds.size() == dtype_count);
  return format("{}{}", kinds[static_cast<std::size_t>(t)], size_of(t));
}

[[noreturn]] void refuse_type(std::string_view code) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> names{{
      {"O", "object"},
      {"U", "string"},
      {"S", "byte string"},
      {"V", "void"},
      {"M", "datetime64"},
      {"m", "timedelta64"},
      {"f16", "longdouble"},
      {"c32", "clongdouble"},
  }};
  for (const auto& [prefix, name] : names)
    if (code.starts_with(prefix))
      fail("{} arrays are not supported; convert with astype() before saving", name);
  fail("unknown element type {}", quote(code));
}

DType parse_type_code(std::string_view code) {
  for (int k = 0; k < dtype_count; ++k)
    if (type_code(static_cast<DType>(k)) == code) return static_cast<DType>(k);
  refuse_type(code);
}

struct Header {
  DType dtype = DType::f64;
  bool swapped = false;
  bool fortran_order = false;
  Extents shape;
};

/// Reads {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), } in any order and spacing.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    std::vector<std::string_view> missing{"descr", "fortran_order", "shape"};
    sequence("{", "}", [&] {
      const std::string_view key = string();
      if (std::erase(missing, key) == 0) fail("malformed header: unexpected key {}", quote(key));
      expect(":");
      if (key == "descr") descr();
      if (key == "fortran_order") header_.fortran_order = boolean();
      if (key == "shape") sequence("(", ")", [&] { header_.shape.push_back(extent()); });
    });
    if (!missing.empty()) fail("malformed header: '{}' is missing", missing.front());
    if (header_.shape.size() > max_rank) fail("malformed header: more than {} axes", max_rank);
    skip_space();
    if (!rest_.empty()) malformed("its end");
    return header_;
  }

 private:
  [[noreturn]] static void malformed(std::string_view expected) {
    fail("malformed header: expected {}", expected);
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(format("'{}'", token));
  }

  template <class Item>
  void sequence(std::string_view open, std::string_view close, Item item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    const std::size_t end = accept("'")    ? rest_.find('\'')
                            : accept("\"") ? rest_.find('"')
                                           : std::string_view::npos;
    if (end == std::string_view::npos) malformed("a string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) malformed("True or False");
    return false;
  }

  std::int64_t extent() {
    skip_space();
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{} || value < 0) malformed("the length of an axis");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 wrote long integers so.
    return value;
  }

  void descr() {
    if (accept("[") || accept("("))
      fail("structured arrays are not supported; save each field as an array of its own");
    std::string_view code = string();
    if (code.find_first_of("<>=|") == 0) {
      header_.swapped = (code[0] == '<' || code[0] == '>') && code[0] != native_order;
      code.remove_prefix(1);
    }
    header_.dtype = parse_type_code(code);
  }

  std::string_view rest_;
  Header header_;
};

/// Falls short only at the end of the input.
std::size_t read_fully(const ReadBytes& read, char* into, std::size_t size) {
  std::size_t done = 0;
  while (done < size) {
    const std::size_t count = read(into + done, size - done);
    if (count == 0) break;
    done += count;
  }
  return done;
}

std::string read_up_to(const ReadBytes& read, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(read_fully(read, bytes.data(), size));
  return bytes;
}

Header read_header(const ReadBytes& read) {
  const std::string start = read_up_to(read, magic.size());
  if (start.starts_with("PK")) fail("it is an .npz archive, not a single array");
  if (start != magic) fail("it is not in NumPy's .npy format");
  const auto take = [&](std::size_t size) {
    std::string bytes = read_up_to(read, size);
    if (bytes.size() < size) fail("truncated: it ends inside the header");
    return bytes;
  };
  const auto take_number = [&](std::size_t size) {
    std::size_t number = 0;
    const std::string bytes = take(size);
    while (size > 0) number = number << 8 | static_cast<unsigned char>(bytes[--size]);
    return number;
  };
  const std::size_t major = take_number(1);
  const std::size_t minor = take_number(1);
  if (major < 1 || major > 3 || minor != 0) fail("unknown .npy version {}.{}", major, minor);
  const std::size_t length = take_number(major == 1 ? 2 : 4);
  if (length > max_header_bytes) fail("malformed header: it claims to be {} bytes long", length);
  return HeaderParser(take(length)).parse();
}

/// Like NumPy, refuses an empty array whose other axes overflow, because its strides would too.
std::size_t element_bytes(const Header& header) {
  std::int64_t bytes = size_of(header.dtype);
  for (const std::int64_t extent : header.shape)
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes))
      fail("the shape ({}) is too large: it needs 2^63 bytes or more", join(header.shape));
  return std::ranges::count(header.shape, 0) > 0 ? 0 : bytes;
}

/// The buffer grows as data arrives, so a header that lies about its size costs little memory.
std::shared_ptr<void> read_elements(const ReadBytes& read, std::size_t size) {
  constexpr std::size_t first_capacity = 1 << 20;
  std::unique_ptr<char, decltype(&std::free)> buffer(nullptr, &std::free);
  std::size_t done = 0;
  do {
    const std::size_t capacity = std::min(size, std::max(2 * done, first_capacity));
    char* const old = buffer.release();
    char* const grown = static_cast<char*>(std::realloc(old, std::max<std::size_t>(capacity, 1)));
    buffer.reset(grown != nullptr ? grown : old);
    if (grown == nullptr) fail("not enough memory for its {} bytes", size);
    done += read_fully(read, grown + done, capacity - done);
    if (done < capacity)
      fail("truncated: the header promises {} bytes of data, but there are {}", size, done);
  } while (done < size);
  return buffer;
}

void make_native(const Header& header, std::span<char> bytes) {
  // Compiled code assumes that a bool is 0 or 1; NumPy takes any other byte for True.
  if (header.dtype == DType::b8)
    for (char& byte : bytes) byte = static_cast<char>(byte != 0);
  if (!header.swapped) return;
  const std::size_t width = size_of(real_type(header.dtype));
  for (std::size_t k = 0; k < bytes.size(); k += width)
    std::ranges::reverse(bytes.subspan(k, width));
}

Extents dense_strides(const Extents& shape, bool fortran_order) {
  Extents strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    const std::size_t axis = fortran_order ? k : shape.size() - 1 - k;
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

bool is_dense(const Tensor& tensor, bool fortran_order) {
  if (tensor.size() == 0) return true;
  const Extents dense = dense_strides(tensor.shape, fortran_order);
  for (int axis = 0; axis < tensor.rank(); ++axis)
    if (tensor.shape[axis] > 1 && tensor.strides[axis] != dense[axis]) return false;
  return true;
}

/// Addresses of its own, so that it overlaps no other array.
Tensor unread(Tensor outline, std::size_t size) {
  void* start =
      ::mmap(nullptr, size + 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    fail("the shape ({}) is too large: its {} bytes are beyond the limit of the address space",
         join(outline.shape), size);
  outline.data = start;
  outline.owner = {start, [size](void* old) { ::munmap(old, size + 1); }};
  return outline;
}

Tensor read_shard(const ReadBytes& read, const detail::SkipBytes& skip, const Header& header,
                  const Sharding& sharding) {
  Tensor shard = sharding::empty(header.dtype, header.shape, sharding);
  // A file in Fortran order holds the transpose.
  Extents whole = header.shape;
  Sharding stored = sharding;
  Tensor landing = shard;
  if (header.fortran_order) {
    std::ranges::reverse(whole);
    std::ranges::reverse(stored.axes);
    landing = Tensor::zeros(shard.dtype, shard.shape);
    landing.strides = dense_strides(shard.shape, true);
  }
  const auto take = [&](char* into, std::size_t size) {
    if (read_fully(read, into, size) < size)
      fail("truncated: it holds less data than the header promises");
  };
  const std::int64_t width = size_of(header.dtype);
  std::string passed(1 << 16, '\0');
  std::int64_t position = 0;
  char* next = landing.as<char>();
  detail::each_run(whole, stored, sharding::rank(), [&](std::int64_t first, std::int64_t count) {
    std::int64_t gap = (first - std::exchange(position, first + count)) * width;
    if (gap > std::ssize(passed) && skip(gap)) gap = 0;
    for (; gap > 0; gap -= std::ssize(passed))
      take(passed.data(), std::min(gap, std::ssize(passed)));
    take(std::exchange(next, next + count * width), count * width);
  });
  make_native(header, {landing.as<char>(), next});
  if (header.fortran_order) copy_elements(landing, shard);
  return shard;
}

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

File open_file(const std::string& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode), &std::fclose);
  if (!file) throw_errno();
  return file;
}

}  // namespace

/// Version 1.0 always serves: the later ones exist for the long headers of structured types.
std::string detail::encode_header(const Tensor& tensor, bool fortran_order) {
  if (tensor.shape.size() > max_rank) fail("NumPy arrays have at most {} axes", max_rank);
  std::string text =
      format("{'descr': '{}{}', 'fortran_order': {}, 'shape': ({}{}), }",
             size_of(tensor.dtype) == 1 ? '|' : native_order, type_code(tensor.dtype),
             fortran_order ? "True" : "False", join(tensor.shape), tensor.rank() == 1 ? "," : "");
  const std::size_t prefix = magic.size() + 4;
  text.append(header_alignment - 1 - (prefix + text.size()) % header_alignment, ' ') += '\n';
  std::string header(magic);
  header += {1, 0, static_cast<char>(text.size() & 0xff), static_cast<char>(text.size() >> 8)};
  return header + text;
}

void detail::each_run(const Extents& whole, const Sharding& sharding, int rank,
                      const std::function<void(std::int64_t, std::int64_t)>& visit) {
  const Extents strides = dense_strides(whole, false);
  int last = static_cast<int>(whole.size()) - 1;
  while (last > 0 && sharding.axes[last] == Sharding::whole) --last;
  const std::function<void(int, std::int64_t)> descend = [&](int axis, std::int64_t first) {
    const auto [begin, end] = sharding.block(axis, whole[axis], rank);
    if (axis == last) return visit(first + begin * strides[axis], (end - begin) * strides[axis]);
    for (std::int64_t k = begin; k < end; ++k) descend(axis + 1, first + k * strides[axis]);
  };
  descend(0, 0);
}

Tensor detail::decode_npy(const ReadBytes& read, const SkipBytes& skip, const std::string& name,
                          const Portion& portion) {
  const Header header = read_header(read);
  const std::size_t size = element_bytes(header);
  Tensor tensor{header.dtype, nullptr, header.shape,
                dense_strides(header.shape, header.fortran_order)};
  if (portion && tensor.rank() > 0) {
    const std::optional<Sharding> sharding = portion(name, tensor);
    if (!sharding) return unread(tensor, size);
    if (*sharding) return read_shard(read, skip, header, *sharding);
  }
  const std::shared_ptr<void> owner = read_elements(read, size);
  // Reaching the end is also what makes an archive check the member's CRC.
  if (!read_up_to(read, 1).empty())
    fail("it holds more than the {} bytes of data that the header promises", size);
  make_native(header, {static_cast<char*>(owner.get()), size});
  tensor.data = owner.get();
  tensor.owner = owner;
  return tensor;
}

detail::EncodedNpy detail::encode_npy(const Tensor& tensor) {
  if (tensor.sharding) fail("this is one shard of an array; write it with sharding::save");
  const bool row_major = is_dense(tensor, false);
  const bool fortran_order = !row_major && is_dense(tensor, true);
  return {encode_header(tensor, fortran_order),
          row_major || fortran_order ? tensor : tensor.clone()};
}

std::string_view detail::EncodedNpy::elements() const {
  if (dense.size() == 0) return "";
  return {dense.as<const char>(), static_cast<std::size_t>(dense.size() * size_of(dense.dtype))};
}

Tensor read_npy(const std::string& path, const Portion& portion) {
  try {
    const File file = open_file(path, "rbe");
    const auto read = [&](char* into, std::size_t size) {
      const std::size_t count = std::fread(into, 1, size, file.get());
      if (std::ferror(file.get())) throw_errno();
      return count;
    };
    const auto skip = [&](std::int64_t size) { return ::fseeko(file.get(), size, SEEK_CUR) == 0; };
    return detail::decode_npy(read, skip, "", portion);
  } catch (const Error& error) {
    fail("cannot read '{}': {}", path, error.diagnostic().message);
  } catch (const std::system_error& error) {
    fail("cannot read '{}': {}", path, error.code().message());
  }
}

void write_npy(const std::string& path, const Tensor& tensor) {
  check_array_output(path);
  const detail::EncodedNpy encoded = detail::encode_npy(tensor);
  // replace_file reports a std::system_error under the name of `path`.
  replace_file(path, [&](const std::string& draft) {
    File file = open_file(draft, "wbe");
    for (const std::string_view part : {std::string_view(encoded.header), encoded.elements()})
      if (std::fwrite(part.data(), 1, part.size(), file.get()) != part.size()) throw_errno();
    if (std::fclose(file.release()) != 0) throw_errno();
  });
}

}  // namespace triode
