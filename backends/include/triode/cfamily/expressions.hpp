// Names and expressions in C++, written against arithmetic.hpp. Every C-family backend shares them.

#pragma once

#include <map>
#include <string>

#include <triode/ir/expr.hpp>
#include <triode/ir/names.hpp>

namespace triode::cfamily {

/// The type that holds an element. A bool is kept as a byte, because g++ does not vectorise loads
/// of `bool`, and because NumPy takes any byte but 0 as true.
constexpr DType stored(DType type) { return type == DType::b8 ? DType::u8 : type; }

/// A device's compiler cannot be told that integers wrap, and it is slow on 64-bit subscripts.
enum class Target : std::uint8_t { host, device };

class Expressions {
 public:
  explicit Expressions(bool strict, Target target = Target::host);

  Names names;
  /// Rank-0 containers that are plain variables, or stand-ins for them, and how each is written.
  std::map<Container, std::string> variables;
  /// Parts of subscripts whose values are already in variables.
  std::vector<std::pair<Atom, Symbol>> hoisted;
  /// Whether what is printed is meant for the vectoriser.
  bool vector = false;

  std::string operator()(const Sym& value, Precedence context = Precedence::any) const;
  std::string operator()(const Memlet& element) const;
  std::string operator()(const Expr& expr, Precedence context = Precedence::any) const;
  std::string condition(const Sym& holds) const;
  std::string list(const std::vector<Sym>& values) const;

  /// `prim` applied to operands that are already text and need no parentheses.
  std::string apply(Prim prim, DType dtype, const std::vector<std::string>& operands) const;

 private:
  std::optional<std::string> constant_power(const Expr& expr) const;
  std::string plugin_function(const Expr& expr) const;
  bool calls_c_library(const Expr& expr) const;
  /// Null for what is written as a function.
  const char* sign_of(Prim prim, DType dtype) const;
  Precedence precedence_of(const Expr& expr) const;

  bool strict_;
  Target target_;
  SymStyle style_;
};

}  // namespace triode::cfamily
