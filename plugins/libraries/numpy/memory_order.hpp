// The order of a result's axes in memory, by NumPy's rules.
//
// It shows in whether a later reshape is a view, and in the order of a later sum. An order lists
// the axes from slowest to fastest. Where an axis of size 1 stands in it means nothing.

#pragma once

#include "numpy.hpp"

namespace triode::numpy {

using Order = std::vector<int>;

Order row_major(std::size_t rank);
Order column_major(std::size_t rank);
/// The order of some axes among themselves, each numbered by its place in `axes`.
Order order_among(const Order& order, const std::vector<int>& axes);

/// For a ufunc's result and its loops: row-major, except where all the operands agree on another.
Order common_order(Tracer& t, const std::vector<Array>& operands, int rank);
/// For arrays that are concatenated.
Order joined_order(Tracer& t, const std::vector<Array>& parts);
/// For a copy with order="K".
Order kept_order(Tracer& t, const Array& array);
/// For a view of `source` whose index `map` takes to the source's.
Order view_order(const Array& source, const Window& map);

/// Whether it is dense in that order.
bool is_contiguous(Tracer& t, const Array& array, const Order& order);
/// Whether it is dense in Fortran's order and not in C's, so that order="A" means "F".
bool is_fortran(Tracer& t, const Array& array);

void define_memory_order(Table& table);

}  // namespace triode::numpy
