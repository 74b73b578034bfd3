// Storing, converting and printing scalars.

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include <triode/ir/prim.hpp>

#define TRIODE_INLINE inline
#include "half.hpp"

namespace triode {
namespace {

template <class T>
T read(const void* address, int element = 0) {
  T value;
  std::memcpy(&value, static_cast<const char*>(address) + element * sizeof(T), sizeof(T));
  return value;
}

template <class T, class From>
void write(void* address, From value, int element = 0) {
  const auto converted = static_cast<T>(value);
  std::memcpy(static_cast<char*>(address) + element * sizeof(T), &converted, sizeof(T));
}

std::int64_t wrap(std::int64_t value, DType dtype) {
  const int spare = 64 - 8 * size_of(dtype);
  const std::uint64_t top = static_cast<std::uint64_t>(value) << spare;
  return is_signed(dtype) ? static_cast<std::int64_t>(top) >> spare
                          : static_cast<std::int64_t>(top >> spare);
}

/// Out of range, NumPy gives what the processor does; this is x86's answer.
std::int64_t truncate(double value, DType to) {
  if (to == DType::u64 && value >= 0x1p63 && value < 0x1p64)
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(value));
  if ((to == DType::i32 || size_of(to) < 4) && !(std::fabs(value) < 0x1p31)) return INT32_MIN;
  return std::fabs(value) < 0x1p63 ? static_cast<std::int64_t>(value) : INT64_MIN;
}

template <class Real>
double convert(const Scalar& value) {
  if (is_inexact(value.dtype)) return static_cast<Real>(value.real);
  if (value.dtype == DType::u64)
    return static_cast<Real>(static_cast<std::uint64_t>(value.integer));
  return static_cast<Real>(value.integer);
}

std::string print_real(double value, bool single, bool point) {
  if (std::isnan(value)) return "nan";
  const bool fixed = value == 0 || (std::fabs(value) >= 1e-4 && std::fabs(value) < 1e16);
  const auto style = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  std::string text(40, ' ');
  char* first = text.data();
  const auto end = single ? std::to_chars(first, first + 40, static_cast<float>(value), style)
                          : std::to_chars(first, first + 40, value, style);
  text.resize(end.ptr - first);
  return point && fixed && text.find('.') == std::string::npos ? text + ".0" : text;
}

}  // namespace

Scalar Scalar::load(DType dtype, const void* address) {
  switch (dtype) {
    case DType::b8: return of(read<std::uint8_t>(address) != 0);
    case DType::i8: return {dtype, read<std::int8_t>(address)};
    case DType::i16: return {dtype, read<std::int16_t>(address)};
    case DType::i32: return {dtype, read<std::int32_t>(address)};
    case DType::u8: return {dtype, read<std::uint8_t>(address)};
    case DType::u16: return {dtype, read<std::uint16_t>(address)};
    case DType::u32: return {dtype, read<std::uint32_t>(address)};
    case DType::i64:
    case DType::u64: return {dtype, read<std::int64_t>(address)};
    case DType::f16: return {dtype, 0, kernel::half::value(read<std::uint16_t>(address))};
    case DType::f32: return {dtype, 0, read<float>(address)};
    case DType::f64: return {dtype, 0, read<double>(address)};
    case DType::c64: return {dtype, 0, read<float>(address), read<float>(address, 1)};
    case DType::c128: return {dtype, 0, read<double>(address), read<double>(address, 1)};
  }
  return {};
}

void Scalar::store(void* address) const {
  switch (dtype) {
    case DType::b8:
    case DType::i8:
    case DType::u8: return write<std::uint8_t>(address, integer);
    case DType::i16:
    case DType::u16: return write<std::uint16_t>(address, integer);
    case DType::i32:
    case DType::u32: return write<std::uint32_t>(address, integer);
    case DType::i64:
    case DType::u64: return write<std::int64_t>(address, integer);
    case DType::f16: return write<std::uint16_t>(address, kernel::half::bits(real));
    case DType::c64: write<float>(address, imag, 1); [[fallthrough]];
    case DType::f32: return write<float>(address, real);
    case DType::c128: write<double>(address, imag, 1); [[fallthrough]];
    case DType::f64: return write<double>(address, real);
  }
}

Scalar Scalar::cast(DType to) const {
  if (to == DType::b8) return of(is_inexact(dtype) ? real != 0 || imag != 0 : integer != 0);
  if (is_integer(to)) return {to, wrap(is_inexact(dtype) ? truncate(real, to) : integer, to)};
  if (to == DType::f16)
    return {to, 0, kernel::half::value(kernel::half::bits(convert<double>(*this)))};
  const double imaginary = is_complex(to) ? imag : 0;
  if (real_type(to) == DType::f64) return {to, 0, convert<double>(*this), imaginary};
  return {to, 0, convert<float>(*this), static_cast<float>(imaginary)};
}

bool Scalar::operator==(const Scalar& other) const {
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  return dtype == other.dtype && integer == other.integer && bits(real) == bits(other.real) &&
         bits(imag) == bits(other.imag);
}

std::string to_string(const Scalar& value) {
  if (value.dtype == DType::b8) return value.integer != 0 ? "True" : "False";
  if (value.dtype == DType::u64) return std::to_string(static_cast<std::uint64_t>(value.integer));
  if (is_integer(value.dtype)) return std::to_string(value.integer);
  const bool single = real_type(value.dtype) != DType::f64;
  if (is_float(value.dtype)) return print_real(value.real, single, true);
  std::string imaginary = print_real(value.imag, single, false) + "j";
  if (value.real == 0 && !std::signbit(value.real)) return imaginary;
  return "(" + print_real(value.real, single, false) + (imaginary[0] == '-' ? "" : "+") +
         imaginary + ")";
}

}  // namespace triode
