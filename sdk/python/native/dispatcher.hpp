// The dispatcher: finds the variant for a call, or compiles one.

#pragma once

#include "variant.hpp"

#include <mutex>

namespace triode::python {

class Dispatcher {
 public:
  Dispatcher(Ref function, CompileOptions options, bool strict);

  PyObject* function() const { return function_.get(); }
  const std::string& backend() const { return options_.backend; }
  std::size_t variant_count() const { return variants_->size(); }

  Ref call(const CallArguments& arguments);
  Reading read(const CallArguments& arguments);

  /// For the garbage collector.
  int traverse(visitproc visit, void* arg) const;

 private:
  /// Most recently used first. The GIL guards the pointer, and a list is never changed, so a call
  /// can go on through its own while kernels run and other threads reorder theirs.
  using Variants = std::shared_ptr<const std::vector<std::shared_ptr<const Variant>>>;

  Ref try_each(const Variants& variants, const Invocation& call, Values& values);
  std::shared_ptr<const Variant> compile(const Invocation& call, Values& values);
  void put_first(const std::shared_ptr<const Variant>& variant);

  Ref function_;
  CompileOptions options_;
  bool strict_;
  History history_;
  Variants variants_;
  std::uint64_t compilations_ = 0;
  /// Threads that miss together compile once. Recursive, because reading may run a property.
  std::recursive_mutex compiling_;
};

}  // namespace triode::python
