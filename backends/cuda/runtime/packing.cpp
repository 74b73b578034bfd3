// Checking an argument against a kernel's parameter.

#include <map>

#include "driver.hpp"
#include "signature.hpp"

namespace triode::cuda::detail {
namespace {

std::optional<DType> dtype_named(std::string type) {
  for (const std::string_view qualifier : {" restrict", " volatile", " const"})
    if (type.ends_with(qualifier)) type.resize(type.size() - qualifier.size());
  using enum DType;
  static const std::map<std::string, DType> known{
      {"bool", b8},          {"char", i8},           {"signed char", i8},
      {"short", i16},        {"int", i32},           {"long", i64},
      {"long long", i64},    {"unsigned char", u8},  {"unsigned short", u16},
      {"unsigned int", u32}, {"unsigned long", u64}, {"unsigned long long", u64},
      {"float", f32},        {"double", f64},        {"float2", c64},
      {"double2", c128}};
  if (type.ends_with("omplex<float>")) return c64;
  if (type.ends_with("omplex<double>")) return c128;
  return known.contains(type) ? std::optional(known.at(type)) : std::nullopt;
}

/// bool, integer, float, complex: each can hold those before it.
int kind_of(DType dtype) {
  if (is_inexact(dtype)) return is_complex(dtype) ? 3 : 2;
  return is_integer(dtype) ? 1 : 0;
}

class Packer {
 public:
  Packer(const Function::Parameter& parameter, const std::string& what)
      : type_(parameter.type), size_(parameter.size), what_(what) {}

  std::string operator()(const Value::Number& number) const {
    const Scalar& given = number.value;
    const std::optional<DType> wanted = dtype_named(type_);
    if (!wanted) {
      // A pointer may be given as an address, and an enumeration as a number of its size.
      const bool address = is_pointer() && is_integer(given.dtype) && size_of(given.dtype) == 8;
      if (number.exact && (address || !is_pointer())) return sized(bytes_of(given));
      refuse(number.exact ? numpy_name(given.dtype) : "a number of no particular type");
    }
    if (number.exact ? given.dtype != *wanted : kind_of(given.dtype) > kind_of(*wanted))
      refuse(numpy_name(given.dtype));
    const Scalar converted = given.cast(*wanted);
    const bool changes_sign = is_signed(given.dtype) != is_signed(*wanted) && given.integer < 0;
    if (is_integer(*wanted) && (converted.integer != given.integer || changes_sign))
      raise("OverflowError", format("{} is {}, which cannot hold {}", what_, type_, given));
    return bytes_of(converted);
  }

  std::string operator()(const Value::Pointer& pointer) const {
    if (!type_.empty() && !is_pointer()) refuse("device memory");
    const auto wanted = dtype_named(type_.substr(0, type_.rfind('*')));
    if (wanted && pointer.element && !reads_as(*pointer.element, *wanted))
      refuse(format("an array of {}", numpy_name(*pointer.element)));
    if (wanted && address_of(pointer.address) % alignment(*wanted) != 0)
      raise("ValueError", format("{} is {}, and the address is not a multiple of {}", what_, type_,
                                 alignment(*wanted)));
    return sized({reinterpret_cast<const char*>(&pointer.address), sizeof pointer.address});
  }

  std::string operator()(const Value::Bytes& object) const {
    if (is_pointer()) refuse("host memory; copy it with to_device");
    return sized(object.bytes);
  }

 private:
  bool is_pointer() const { return type_.ends_with('*') || type_.ends_with("* restrict"); }
  bool is_vector() const { return type_.starts_with("float2") || type_.starts_with("double2"); }

  /// Anything may be read as bytes, and pairs of reals as vectors.
  bool reads_as(DType element, DType wanted) const {
    return element == wanted || (size_of(wanted) == 1 && wanted != DType::b8) ||
           (is_vector() && element == real_type(wanted));
  }

  int alignment(DType wanted) const { return size_of(is_vector() ? wanted : real_type(wanted)); }

  static std::string bytes_of(const Scalar& value) {
    std::string bytes(size_of(value.dtype), '\0');
    value.store(bytes.data());
    return bytes;
  }

  std::string sized(std::string bytes) const {
    if (bytes.size() != size_)
      raise("TypeError",
            format("{} {}takes {} bytes, and was given {}", what_,
                   type_.empty() ? "" : format("is {}, which ", type_), size_, bytes.size()));
    return bytes;
  }

  [[noreturn]] void refuse(const std::string& given) const {
    raise("TypeError", format("{} is {}, and was given {}", what_,
                              type_.empty() ? format("of {} bytes", size_) : type_, given));
  }

  const std::string& type_;
  std::size_t size_;
  const std::string& what_;
};

}  // namespace

std::string pack(const Value& value, const Function::Parameter& parameter,
                 const std::string& what) {
  return std::visit(Packer(parameter, what), value.what());
}

}  // namespace triode::cuda::detail
