// The fields of a C struct that can hold whatever a program returns.

#pragma once

#include <string>
#include <vector>

#include <triode/ir/program.hpp>

namespace triode::cpu {

struct ResultField {
  /// Nested tuples flatten in order, and a None keeps its number.
  int position;
  bool array;
  DType dtype;
  int rank;
  /// "value", or "value_1" in a tuple. The type follows if there is a choice at its position.
  std::string name{};
  /// Some call may end without it.
  bool optional = false;
};

std::vector<ResultField> result_fields(const Program& program);

}  // namespace triode::cpu
