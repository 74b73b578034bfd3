// Transformation tests as text. A directive starts in the first column, and the indented lines
// after it are its block. `#` starts a comment.
//
//   given CLAUSES      The block is the program for the cases that follow. Unless it starts with
//                      "program", it is the body of one with the standard parameters below and
//                      these clauses, such as `strict` or `overlap x, y`.
//   given python       The same, traced from the body of `def f(A, B, x)`: two matrices, a vector.
//   apply STEP         The block is what the step makes of the given program. Both are run.
//   then STEP          The same, starting from the last result.
//   refuse STEP        The block holds words of the refusal, or of why the step is not strict.
//   take STEP          The step gives the next result, which must have the bits of the last.
//   optimise           The `auto` strategy gives the next result, which is run.
//   shows TEXT         The last result, or else the given program, holds the text.
//   lacks TEXT         It does not.
//   backs NAME, ...    The case that follows backs these rows of docs/dace-transformations.md.
//
//   N: index, M: index, A: f64[N, M], B: f64[N, M], x: f64[N + 2], y: f64[N + 2], z: f64[M]

#pragma once

#include <string>
#include <vector>

namespace triode::test {

struct Directive {
  int line;
  std::string verb;
  std::string rest;
  std::string block{};
};

/// A path in the source tree.
std::string source_path(const std::string& relative);

/// The paths of the files of cases, sorted.
std::vector<std::string> case_files();
std::vector<Directive> read_cases(const std::string& path);
void run_cases(const std::string& path);

/// The program with the standard parameters.
std::string standard_program(const std::string& body, const std::string& clauses = "");

}  // namespace triode::test
