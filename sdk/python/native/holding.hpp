// The context managers within which a program runs, such as the lock of a random generator.

#pragma once

#include "guards.hpp"

namespace triode::python {

class Holding {
 public:
  /// Enters each once, in the order of their addresses, so that two calls cannot wait for each
  /// other.
  Holding(const Guards& guards, const Values& values);
  Holding(const Holding&) = delete;
  Holding& operator=(const Holding&) = delete;
  ~Holding() { leave(); }

 private:
  /// An exception that is set stays so.
  void leave();

  std::pmr::vector<PyObject*> entered_;
};

}  // namespace triode::python
