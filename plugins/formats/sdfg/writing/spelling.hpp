// Names, sizes and expressions as DaCe reads them.

#pragma once

#include <triode/analysis/facts.hpp>
#include <triode/ir/expr.hpp>
#include <triode/ir/names.hpp>

namespace triode::sdfg {

/// A name that is free in Python, in C++ and in DaCe's runtime. None starts with one underscore.
std::string identifier(const std::string& text);

/// For a shape, a range or a subset. DaCe divides those as C++ does, and knows no conditions there,
/// so anything but a polynomial is rewritten until every quotient is of non-negative numbers.
std::string sympy(const Sym& value, const Facts& facts, const Names& names);
bool is_polynomial(const Sym& value);

/// Python that gives NumPy's answer once DaCe has printed it as C++.
class Python {
 public:
  /// `hold` assigns its text to a new variable, and returns the name.
  Python(const Names& names, std::function<std::string(const Memlet&)> load = {},
         std::function<std::string(const std::string&)> hold = {})
      : names_(names), load_(std::move(load)), hold_(std::move(hold)) {}

  std::string integer(const Sym& value) const;
  std::string condition(const Sym& holds) const;
  std::string operator()(const Expr& expr) const;

 private:
  std::string atom(const Atom& atom) const;
  std::string conversion(const Expr& value, DType to) const;
  std::string guarded(const Expr& expr) const;
  /// Cheap to repeat.
  std::string held(const Expr& expr) const;

  const Names& names_;
  std::function<std::string(const Memlet&)> load_;
  std::function<std::string(const std::string&)> hold_;
};

}  // namespace triode::sdfg
