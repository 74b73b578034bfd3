// Numbers and arrays as text, the way CPython and NumPy write them.

#pragma once

#include <triode/runtime.hpp>

namespace triode::runtime {

/// An element of any type. A bool or an integer is a sign and a magnitude.
struct Element {
  int type;
  bool negative = false;
  unsigned long long magnitude = 0;
  double real = 0;
  double imag = 0;

  /// `offset` counts elements from the first.
  static Element of(const triode_value& array, Int offset = 0);

  bool is_inexact() const { return type >= f32; }
  bool is_complex() const { return type >= c64; }
  bool is_single() const { return type == f32 || type == c64; }
};

/// "float64"
std::string type_name(int type);

/// The fewest digits that identify a number of that precision, or with `places`, it rounded to
/// that many after the point. The style is 'f' or 'e'.
std::string digits(double value, bool single, char style, int places = -1);

/// str() of a Python number or of a NumPy scalar.
std::string str(const Element& element);
/// repr() of a NumPy scalar.
std::string numpy_repr(const Element& element);

/// Python's format(). Both throw a ValueError for a specification that does not suit the value.
std::string formatted(const Element& element, std::string_view specification);
std::string formatted(const std::string& text, std::string_view specification);

/// str() or repr() of an array, under NumPy's default options.
std::string array_text(const triode_value& array, bool repr);

}  // namespace triode::runtime
