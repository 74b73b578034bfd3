// Sort keys: for each real type, unsigned integers in the same order.
//
// Highway sorts the keys, and never the floats themselves, since it would lose a NaN or the sign of
// a zero.

#pragma once

#include <bit>
#include <cstdint>
#include <limits>

#include "../vectors.hpp"

namespace triode::runtime::sorting {

/// In additions.
constexpr double work_per_key = 16;

template <class T>
using Key = std::make_unsigned_t<
    std::conditional_t<!std::is_floating_point_v<T>, T,
                       std::conditional_t<sizeof(T) == sizeof(float), std::int32_t, std::int64_t>>>;

template <class T>
constexpr int top_bit = 8 * sizeof(T) - 1;
template <class T>
constexpr Key<T> sign_of = std::is_signed_v<T> ? Key<T>(1) << top_bit<T> : 0;

/// From the bits of a T, or of a vector of them. Each value has a key of its own, so -0.0 comes
/// before 0.0, and NaN lies at both ends.
template <class T, class Bits>
Bits key_of_bits(Bits bits) {
  if constexpr (std::is_floating_point_v<T>)
    return bits ^ (sign_of<T> | (0 - (bits >> top_bit<T>)));
  return bits ^ sign_of<T>;
}

template <class T, class Bits>
Bits bits_of_key(Bits key) {
  if constexpr (std::is_floating_point_v<T>) return key ^ (sign_of<T> | ((key >> top_bit<T>)-1));
  return key ^ sign_of<T>;
}

/// Calls visit(T()) for the type of that number. A bool is a byte.
template <class Visit>
void with_type(int type, Visit visit) {
  switch (type) {
    case i8: return visit(std::int8_t());
    case i16: return visit(std::int16_t());
    case i32: return visit(std::int32_t());
    case i64: return visit(std::int64_t());
    case u16: return visit(std::uint16_t());
    case u32: return visit(std::uint32_t());
    case u64: return visit(std::uint64_t());
    case f32: return visit(float());
    case f64: return visit(double());
    default: return visit(std::uint8_t());
  }
}

/// Calls body(begin, end) on ranges of the rows. A few rows leave the threads to the sort of each.
template <class Body>
void share_rows(Int rows, Int size, const Body& body) {
  const double work = work_per_key * double(rows) * double(size);
  share_out(rows, rows < 2 * triode_threads() ? 0 : work, body);
}

/// In place, on this thread and any that are free. It is defined for keys of 16 bits and more.
template <class K>
void sort_keys(K* keys, Int size);

/// Puts the key of that rank in its place, with no greater one before it and no less one after it.
/// The order of the others depends on the keys and the processor alone.
template <class K>
void partition_keys(K* keys, Int size, Int rank);

}  // namespace triode::runtime::sorting
