// Arguments that a Python file makes itself, by its function inputs() or by an expression.
//
// They may be arrays, numbers, strings and None, also within tuples, lists, dicts and objects of
// the file's classes. Triode compiles what makes them, so their types and shapes are known without
// running it.

#pragma once

#include <triode/triode.hpp>

namespace triode::driver {

inline constexpr auto example_function = "inputs";

/// Without their elements, the arrays are not to be read, and nothing is run.
enum class Elements : bool { omitted, computed };

/// Zeros that take no memory until they are touched.
Tensor blank(DType dtype, std::vector<std::int64_t> shape);

/// What a function or a lambda of a file returns.
class Made {
 public:
  /// It is called with `inputs`.
  Made(const Compiler& compiler, const std::string& path, const ReadOptions& maker,
       Elements elements);

  /// An array's or a number's handle is for add_to().
  const HostValue& value() const { return value_; }
  /// Makes `part` of the value the argument `name`. Inputs that are there already stay.
  void add_to(ReadOptions& reading, const std::string& name, const HostValue& part) const;

 private:
  HostValue value_;
  std::vector<Tensor> items_;
};

/// For inputs that have been through a file, which keeps no overlap and not every order of axes. It
/// gives them the program's order, and throws Error if the program needs them to overlap.
NamedTensors laid_out_for(const Program& program, NamedTensors inputs);

bool has_example(const Compiler& compiler, const std::string& path);

/// Whether a function could not be read for want of its arguments' types.
bool lacks_arguments(const Error& error);

/// The function that is read, if the file is Python. Only the names of the arguments matter.
std::string entry_of(const Compiler& compiler, const std::string& path, const ReadOptions& reading);

/// Takes the arguments that `reading` lacks from the file's inputs(), and leaves in it only those
/// that are for the program.
Program read_with_example(const Compiler& compiler, const std::string& path, ReadOptions& reading,
                          Elements elements);

}  // namespace triode::driver
