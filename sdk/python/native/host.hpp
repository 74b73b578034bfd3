// Reading a live function: the Host that answers the Python format and records guards.

#pragma once

#include "guards.hpp"

#include <map>

#include <triode/plugin/format.hpp>

namespace triode::python {

/// The values that a function's captured numbers have had. Compiling for each value of a time
/// step or a counter would never end, so one that keeps changing is made an input.
class History {
 public:
  /// Notes the value, and returns whether the number at `path` should now be an input.
  bool keeps_changing(const std::string& path, const Scalar& value);

 private:
  std::map<std::string, std::vector<Scalar>> seen_;
};

/// How a program stands to the calls that it serves.
struct Binding {
  Guards guards;
  /// For each parameter, the guard that gives it, or -1 for a symbol that a layout implies.
  std::vector<int> inputs;
  /// See finisher_of().
  Ref finisher{};
  /// Those that the caller had asked NumPy to raise.
  FloatErrors float_errors{};
};

struct Reading {
  Program program;
  Binding binding;
  Values values;  ///< What the guards met in this call.
};

Reading read_function(const Invocation& call, bool strict, History& history);

}  // namespace triode::python
