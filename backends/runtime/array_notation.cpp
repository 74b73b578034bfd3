// Arrays as NumPy prints them by default: aligned, wrapped at 75 columns, and with only the edges
// of a large one.

#include <algorithm>
#include <cmath>
#include <vector>

#include "notation.hpp"

namespace triode::runtime {
namespace {

constexpr int precision = 8;
constexpr Int line_width = 75;
constexpr Int threshold = 1000;
constexpr Int edge_items = 3;
/// In place of an index, for those left out.
constexpr Int gap = -1;

std::string spaces(Int count) { return std::string(std::max<Int>(count, 0), ' '); }

/// Writes floats so that their points line up.
class FloatColumn {
 public:
  FloatColumn(const std::vector<double>& values, bool single, bool signs)
      : single_(single), signs_(signs) {
    double least = HUGE_VAL, most = 0;
    for (const double value : values) {
      if (!std::isfinite(value) || value == 0) continue;
      least = std::min(least, std::abs(value));
      most = std::max(most, std::abs(value));
    }
    scientific_ = most >= (single ? 1e6 : 1e8) || least < (single ? 1e-4F : 1e-4) ||
                  (single ? float(most) / float(least) : most / least) > 1000;
    for (const double value : values) {
      if (!std::isfinite(value)) continue;
      const Parts parts = split(value, -1);
      whole_ = std::max(whole_, std::ssize(parts.whole));
      fraction_ = std::max(fraction_, std::ssize(parts.fraction));
      exponent_ = std::max(exponent_, std::ssize(parts.exponent));
    }
    for (const double value : values)
      if (!std::isfinite(value))
        whole_ = std::max(whole_, std::ssize(special(value)) - after_whole());
  }

  std::string operator()(double value) const {
    if (!std::isfinite(value))
      return spaces(whole_ + after_whole() - std::ssize(special(value))) + special(value);
    Parts parts = split(value, scientific_ ? int(fraction_) : -1);
    parts.fraction.resize(fraction_, ' ');
    if (scientific_) parts.exponent.insert(2, exponent_ - parts.exponent.size(), '0');
    return spaces(whole_ - std::ssize(parts.whole)) + parts.whole + "." + parts.fraction +
           parts.exponent;
  }

 private:
  struct Parts {
    std::string whole, fraction, exponent;
  };

  Int after_whole() const { return 1 + fraction_ + exponent_; }

  std::string special(double value) const {
    return (signs_ && !(value < 0) ? "+" : "") + digits(value, false, 'f');
  }

  /// Without a number of places, as few as will do.
  Parts split(double value, int places) const {
    std::string text = digits(value, single_, scientific_ ? 'e' : 'f', places);
    if (signs_ && !std::signbit(value)) text.insert(0, "+");
    const std::size_t end = std::min(text.find('e'), text.size());
    const std::size_t point = std::min(text.find('.'), end);
    Parts parts{text.substr(0, point), text.substr(point, end - point).erase(0, 1),
                text.substr(end)};
    if (parts.fraction.size() <= precision) return parts;
    parts = split(value, precision);
    parts.fraction.erase(parts.fraction.find_last_not_of('0') + 1);
    return parts;
  }

  bool single_;
  bool signs_;
  bool scientific_ = false;
  Int whole_ = 0, fraction_ = 0, exponent_ = 0;
};

/// Each of the elements in the same width.
std::vector<std::string> aligned(const std::vector<Element>& elements, bool alone) {
  const Element& first = elements.front();
  std::vector<std::string> words;
  if (!first.is_inexact()) {
    Int width = first.type == b8 && !alone ? 5 : 0;
    for (const Element& element : elements)
      width = std::max(width, std::ssize(words.emplace_back(str(element))));
    for (std::string& word : words) word.insert(0, spaces(width - std::ssize(word)));
    return words;
  }
  std::vector<double> reals, imaginaries;
  for (const Element& element : elements) {
    reals.push_back(element.real);
    imaginaries.push_back(element.imag);
  }
  const FloatColumn real(reals, first.is_single(), false);
  const FloatColumn imaginary(imaginaries, first.is_single(), true);
  for (const Element& element : elements) {
    std::string& word = words.emplace_back(real(element.real));
    if (!first.is_complex()) continue;
    word += imaginary(element.imag);
    word.insert(word.find_last_not_of(' ') + 1, "j");
  }
  return words;
}

class Layout {
 public:
  Layout(const triode_value& array, bool repr) : array_(array), separator_(repr ? "," : "") {
    std::vector<Element> elements;
    gather(0, 0, elements);
    words_ = aligned(elements, array.rank == 0);
  }

  /// Continuation lines are indented by `indent`, and each enclosing bracket narrows `width`.
  std::string text(int axis, Int indent, Int width) {
    if (axis == array_.rank) return words_[next_++];
    std::string all = "[";
    Int column = indent;
    for (const Int k : shown(axis)) {
      const std::string item = k == gap ? "..." : text(axis + 1, indent + 1, width - 1);
      if (k != 0) {
        all += separator_;
        column += std::ssize(separator_) + 1;
        if (axis + 1 < array_.rank) {
          all += std::string(array_.rank - axis - 1, '\n') + spaces(indent);
        } else if (column + std::ssize(item) > width - 1) {
          all.erase(all.find_last_not_of(' ') + 1);
          all += "\n" + spaces(column = indent);
        } else {
          all += ' ';
        }
      }
      all += item;
      column += std::ssize(item);
    }
    return all + "]";
  }

 private:
  std::vector<Int> shown(int axis) const {
    const Int extent = array_.shape[axis];
    const bool cut = stack_size(array_, 0) > threshold && extent > 2 * edge_items;
    std::vector<Int> indices;
    for (Int k = 0; k < extent; ++k) {
      if (cut && k == edge_items) {
        indices.push_back(gap);
        k = extent - edge_items;
      }
      indices.push_back(k);
    }
    return indices;
  }

  void gather(int axis, Int offset, std::vector<Element>& elements) const {
    if (axis == array_.rank) return elements.push_back(Element::of(array_, offset));
    for (const Int k : shown(axis))
      if (k != gap) gather(axis + 1, offset + k * array_.strides[axis], elements);
  }

  const triode_value& array_;
  std::string separator_;
  std::vector<std::string> words_;
  std::size_t next_ = 0;
};

}  // namespace

std::string array_text(const triode_value& array, bool repr) {
  const Int size = stack_size(array, 0);
  if (!repr && array.rank == 0) return str(Element::of(array));
  if (!repr) return size == 0 ? "[]" : Layout(array, false).text(0, 1, line_width);

  const std::string text =
      "array(" + (size == 0 ? "[]" : Layout(array, true).text(0, 7, line_width - 1));
  std::string extras;
  if (size > threshold || (size == 0 && array.rank > 1)) {
    for (int axis = 0; axis < array.rank; ++axis)
      extras += (axis == 0 ? "shape=(" : ", ") + std::to_string(array.shape[axis]);
    extras += array.rank == 1 ? ",)" : ")";
  }
  const int type = array.dtype;
  if (size == 0 || (type != b8 && type != i64 && type != f64 && type != c128))
    extras += (extras.empty() ? "dtype=" : ", dtype=") + type_name(type);
  if (extras.empty()) return text + ")";
  const Int last_line = Int(text.size() - (text.rfind('\n') + 1));
  return text + (last_line + std::ssize(extras) + 3 > line_width ? ",\n      " : ", ") + extras +
         ")";
}

}  // namespace triode::runtime
