// Calls that a variant could serve, but that do too little to repay its checks.
//
// The policy reviews a variant now and then. If CPython would have been quicker, the next calls go
// there at once, unless they are larger than the one that was reviewed. The same goes for a
// function that was not compiled because its first call was small.

#pragma once

#include "host.hpp"

namespace triode::python {

/// Whether the program holds for just one size or value of the guard's, and might do more for
/// another.
bool fixes_size(const Reading& reading, int guard);

class SmallCalls : public std::enable_shared_from_this<SmallCalls> {
 public:
  /// So many calls like the one that gave the values. Floats matter only `with_floats`.
  SmallCalls(const Reading& reading, std::uint64_t signature, std::int64_t count, bool with_floats);

  std::uint64_t signature() const { return signature_; }
  bool is_spent() const { return count_ <= 0; }
  /// Whether a call of its signature is one of them. If so, it is counted.
  bool takes(const Invocation& call);
  /// It is to take what the other does too, if they look at the same values.
  void widen_to(const SmallCalls& other);

  /// For the garbage collector.
  int traverse(visitproc visit, void* arg) const;

 private:
  /// A value that a loop's length may depend on, or through which such a one is reached.
  struct Bound {
    bool admits(PyObject* value) const;

    Route route;
    Ref type;
    double size;
    /// A flag or a label that chose the program's path, and so must not change.
    Ref choice;
  };

  bool takes_by_routes(const Invocation& call);

  std::uint64_t signature_;
  std::int64_t count_;
  Guards shape_of_call_;
  std::vector<Bound> bounds_;
  bool looks_only_at_arguments_ = false;
  /// Empty, and kept for its memory.
  Values spare_;
};

}  // namespace triode::python
