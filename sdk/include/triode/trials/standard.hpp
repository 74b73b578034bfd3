// What one step is held to: the bits of the program before it, unless it declares otherwise.

#pragma once

#include <triode/verify.hpp>

namespace triode::detail {

/// The references of one program, each made when it is first needed.
class Standard {
 public:
  using Make = std::function<Reference(const Program&)>;

  Standard(Program program, Make make) : program_(std::move(program)), make_(std::move(make)) {}

  /// With a tolerance only for a step that `departs`: one that is refused under Licence::none.
  const Reference& reference(bool departs) {
    std::optional<Reference>& known = departs ? tolerant_ : exact_;
    program_.strict = !departs;
    return known ? *known : known.emplace(make_(program_));
  }

  /// Later steps are held to what a step that departed has made.
  void move_to(const Program& program) { *this = Standard(program, make_); }

 private:
  Program program_;
  Make make_;
  std::optional<Reference> exact_;
  std::optional<Reference> tolerant_;
};

}  // namespace triode::detail
