#include <triode/npy.hpp>

#include <catch2/catch.hpp>
#include <complex>
#include <numeric>

#include <triode/support/files.hpp>

namespace {

using namespace triode;
using namespace std::string_literals;
using Catch::Contains;
using Shape = std::vector<std::int64_t>;

std::string header(std::string_view descr, std::string_view shape, bool fortran = false) {
  return format("{'descr': {}, 'fortran_order': {}, 'shape': {}, }", descr,
                fortran ? "True" : "False", shape);
}

std::string npy(const std::string& header, const std::string& data = "", char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return "\x93NUMPY"s + version + '\0' + length + header + data;
}

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (std::size_t k = 0; k < hex.size(); k += 2)
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(k, 2)), nullptr, 16));
  return bytes;
}

/// The elements' bytes in row-major order.
std::string bytes_of(const Tensor& tensor) {
  return {tensor.clone().as<char>(),
          static_cast<std::size_t>(tensor.size() * size_of(tensor.dtype))};
}

Tensor counting(Shape shape) {
  Tensor tensor = Tensor::zeros(DType::i32, std::move(shape));
  std::iota(tensor.as<std::int32_t>(), tensor.as<std::int32_t>() + tensor.size(), 0);
  return tensor;
}

bool same(const Tensor& a, const Tensor& b) {
  return a.dtype == b.dtype && a.shape == b.shape && bytes_of(a) == bytes_of(b);
}

struct Scratch {
  Tensor as_npy(const std::string& bytes) const {
    write_file(path, bytes);
    return read_npy(path);
  }

  NamedTensors as_npz(const std::string& bytes) const {
    write_file(path, bytes);
    return read_npz(path);
  }

  Tensor round_trip(const Tensor& tensor) const {
    write_npy(path, tensor);
    return read_npy(path);
  }

  TemporaryFolder folder;
  std::string path = folder.path() + "/data";
};

}  // namespace

TEST_CASE_METHOD(Scratch, "npy files are laid out as NumPy's are", "[npy]") {
  write_npy(path, counting({2}));
  std::string text = header("'<i4'", "(2,)");
  text.resize(117, ' ');
  CHECK(read_file(path) == npy(text + '\n', "\0\0\0\0\1\0\0\0"s));
}

TEST_CASE_METHOD(Scratch, "every type and shape survives npy", "[npy]") {
  for (int k = 0; k < dtype_count; ++k) {
    const Tensor tensor = Tensor::zeros(static_cast<DType>(k), {2});
    *tensor.as<char>() = 1;
    CHECK(same(round_trip(tensor), tensor));
  }
  for (const Shape& shape : {Shape{}, Shape{0}, Shape{2, 0, 3}, Shape{2, 3, 4}, Shape{900, 1000}})
    CHECK(same(round_trip(counting(shape)), counting(shape)));
}

TEST_CASE_METHOD(Scratch, "npy takes any strides and keeps Fortran order", "[npy]") {
  Tensor view = counting({3, 4});
  view.strides = {1, 3};
  CHECK(round_trip(view).strides == view.strides);
  CHECK(same(round_trip(view), view));
  view.data = view.as<std::int32_t>() + 11;
  view.strides = {0, -2};
  CHECK(same(round_trip(view), view));
}

TEST_CASE_METHOD(Scratch, "npy reads every version and spelling", "[npy]") {
  for (const char version : {1, 2, 3})
    CHECK(bytes_of(as_npy(npy(header("'|u1'", "(2, 2)", true), "acbd", version))) == "abcd");
  const std::string terse = R"({"shape":(1L,2L),"fortran_order":False,"descr":"i1"})";
  CHECK(as_npy(npy(terse, "ab")).shape == Shape{1, 2});
  CHECK(bytes_of(as_npy(npy(header("'|b1'", "(2,)"), "\0\7"s))) == "\0\1"s);
  const Tensor big_endian = as_npy(npy(header("'>c8'", "()"), from_hex("3f80000040000000")));
  CHECK(*big_endian.as<std::complex<float>>() == std::complex<float>(1, 2));
}

TEST_CASE_METHOD(Scratch, "unsupported element types are refused by name", "[npy]") {
  for (const auto& [descr, name] : {std::pair{"'|O'", "object"},
                                    {"'<U3'", "string"},
                                    {"'<f16'", "longdouble"},
                                    {"'<M8[s]'", "datetime64"},
                                    {"[('x', '<f8')]", "structured"}})
    CHECK_THROWS_WITH(as_npy(npy(header(descr, "()"))), Contains(name + " arrays are not"s));
}

TEST_CASE_METHOD(Scratch, "a lying npy header is refused", "[npy]") {
  const auto claim = [&](const char* shape) { as_npy(npy(header("'<f8'", shape), "12345678")); };
  CHECK_THROWS_WITH(claim("(1000000000000000,)"), Contains("but there are 8"));
  CHECK_THROWS_WITH(claim("(0,)"), Contains("more than the 0 bytes"));
  CHECK_THROWS_WITH(claim("(4294967296, 0, 4294967296)"), Contains("too large"));
  CHECK_THROWS_WITH(claim("(-1,)"), Contains("the length of an axis"));
  CHECK_THROWS_WITH(as_npy(npy("{'descr': '<f8'}")), Contains("'fortran_order' is missing"));
  CHECK_THROWS_WITH(as_npy(npy("", "", 4)), Contains("version 4.0"));
  CHECK_THROWS_WITH(as_npy("\x93NUMPY\2\0\xff\xff\xff\xff"s), Contains("claims to be"));
}

TEST_CASE_METHOD(Scratch, "a file cut anywhere is refused under its name", "[npy]") {
  write_npy(path, counting({2}));
  const std::string array = read_file(path);
  write_npz(path, {{"a", counting({2})}});
  const std::string archive = read_file(path);
  for (std::size_t size = 0; size < array.size(); size += 3)
    CHECK_THROWS_WITH(as_npy(array.substr(0, size)), Contains(path));
  for (std::size_t size = 0; size < archive.size(); size += 7)
    CHECK_THROWS_WITH(as_npz(archive.substr(0, size)), Contains(path));
  CHECK_THROWS_WITH(as_npy(archive), Contains("it is an .npz archive"));
  CHECK_THROWS_WITH(as_npz(array), Contains("numpy.savez"));
  CHECK_THROWS_WITH(read_npz(path + "-absent"), Contains("No such file"));
}

TEST_CASE_METHOD(Scratch, "npz keeps names and order", "[npy]") {
  const NamedTensors tensors{{"z", counting({2, 3})}, {"θ", counting({})}, {"a", counting({0})}};
  write_npz(path, tensors);
  const NamedTensors read = read_npz(path);
  REQUIRE(read.size() == tensors.size());
  for (std::size_t k = 0; k < read.size(); ++k) {
    CHECK(read[k].first == tensors[k].first);
    CHECK(same(read[k].second, tensors[k].second));
  }
  CHECK_THROWS_WITH(write_npz(path, {tensors[0], tensors[0]}), Contains("named 'z'"));
  CHECK(read_npz(path).size() == tensors.size());
  write_npz(path, {});
  CHECK(read_npz(path).empty());
}

TEST_CASE_METHOD(Scratch, "npz reads NumPy's compressed zip64 members", "[npy]") {
  // numpy.savez_compressed(file, a=numpy.arange(6, dtype="i4").reshape(2, 3))
  const NamedTensors read = as_npz(from_hex(
      "504b03042d00000008000000210050b44d84ffffffffffffffff05001400612e6e7079010010009800000000"
      "00000055000000000000009bec17ea1b10c9c850c650ad9e925a9c5ca46ea5a06e9369a2aea3a09e965f5452"
      "9498179f5f94920a12774bcc294e058a17672416a402f91a463a0ac69a3a0ab50a64032e0620600462262066"
      "0662162066056200504b01022d032d00000008000000210050b44d8455000000980000000500000000000000"
      "00000000800100000000612e6e7079504b05060000000001000100330000008c0000000000"));
  REQUIRE(read.size() == 1);
  CHECK(same(read[0].second, counting({2, 3})));
}

TEST_CASE_METHOD(Scratch, "damage to an npz member is noticed and named", "[npy]") {
  write_npz(path, {{"a", counting({4})}});
  std::string archive = read_file(path);
  archive[archive.find("\x93NUMPY") + 130] ^= 1;
  CHECK_THROWS_WITH(as_npz(archive), Contains("'a' in") && Contains("CRC"));
}
