// Programs: a region with its parameters and what it assumes of them.

#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <triode/ir/op.hpp>

namespace triode {

/// A symbol is an integer that the caller gives or that an array's layout implies.
using Parameter = std::variant<Symbol, Container>;

const std::string& name_of(const Parameter& parameter);

/// A value: copying one is cheap, and a Rewriter makes a new one.
struct Program {
  std::string name{};
  std::vector<Parameter> parameters{};
  /// Conditions on the symbols that the body relies on. Every call tests them.
  std::vector<Sym> requirements{};
  /// Arguments that may share memory. Any other pair of which one is written must not.
  std::vector<std::pair<Container, Container>> overlaps{};
  /// It rounds as it is written, and raises only after the writes that come first. See
  /// analysis/strictness.hpp.
  bool strict = true;
  Region body{};
  /// What an Invoke can name, here or in one of them. Each has no requirements and no functions of
  /// its own, and is as strict as the program. It returns scalars, and its data lies on the host.
  std::vector<Program> functions{};

  /// Null if it has none of that name.
  const Program* function(std::string_view wanted) const;

  /// In either order.
  bool allows_overlap(const Container& a, const Container& b) const {
    return std::ranges::any_of(overlaps, [&](const auto& pair) {
      return pair == std::pair(a, b) || pair == std::pair(b, a);
    });
  }
};

/// Makes each Invoke say what its function may do. Throws Error if there is no such function.
Program link(Program program);

/// The types of the scalars that a function returns, or that one `return` does.
std::vector<DType> result_types(const Program& function);
std::vector<DType> result_types(const Return& results);

/// One of its functions as a program, which has the same functions to call.
Program as_program(const Program& program, const std::string& function);
/// The reverse: the program with the body of `changed` in that of its function of the same name.
Program with_function(Program program, const Program& changed);
/// Passes each of its functions through `change`, as a program.
Program with_each_function(const Program& program,
                           const std::function<Program(const Program&)>& change);

/// Visits the operations of its body, and then those of its functions.
void walk(const Program& program, const std::function<void(const Op&)>& visit);

/// The mesh of its sharded parameters, or nothing if it has none. Throws Error if they differ.
std::vector<int> mesh_of(const Program& program);
/// Whether it is one rank's part of a program; see rank_parameter.
bool is_distributed(const Program& program);

/// Throws Error at the first operation that breaks an invariant of the IR.
void verify(const Program& program);
/// The same for a program that was made from a sound one. What the two share is not read again.
void verify(const Program& program, const Program& before);

/// The version of the text form that print() writes. parse() reads it and all earlier ones.
inline constexpr int text_version = 2;

/// Whether the text carries the version, labels and source positions. With them it reads back
/// exactly; without, it is for people and tests.
enum class Annotations : std::uint8_t { omit, keep };

std::string print(const Program& program, Annotations annotations = Annotations::keep);

/// Parts of a program, for people to read.
std::string print(const Region& region);
std::string print(const Op& op);
std::string print(const Expr& expr);

/// Reads the text form and verifies the result. `find` gives the functions of plugins.
Program parse(const std::shared_ptr<const SourceFile>& source, const FindFunction& find = {});
Program parse(std::string text, const FindFunction& find = {});

}  // namespace triode
