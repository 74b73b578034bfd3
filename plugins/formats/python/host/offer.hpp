// Which of the inputs that are offered to a function it takes.
//
// An archive may hold more than the arguments. Its spare members are left out, unless one looks
// like a misspelling of a parameter that has not been given, whose default would then be used
// unnoticed.

#pragma once

#include <triode/plugin/format.hpp>

#include "../syntax/ast.hpp"

namespace triode::python {

class Offer {
 public:
  /// A typed function takes numbers for its symbols too. Throws Error for a likely misspelling, and
  /// if a parameter's input could not be read.
  Offer(const ReadRequest& request, const Node& function, bool is_typed);

  bool is_taken(const std::string& name, const HostValue& value) const;

  /// Empty unless inputs are left out while some parameter has none.
  const std::string& warning() const { return warning_; }

 private:
  const triode::Spares& spares_;
  const Node& parameters_;
  bool is_typed_;
  std::string warning_;
};

/// Whether each parameter without a default is among the request's keywords.
bool can_be_called(const Node& function, const ReadRequest& request);

}  // namespace triode::python
