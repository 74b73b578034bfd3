// The dispatcher: finds the variant for a call, or compiles one.

#pragma once

#include "variant.hpp"

#include <mutex>
#include <random>

namespace triode::python {

class Dispatcher {
 public:
  Dispatcher(Ref function, CompileOptions options, bool strict);

  PyObject* function() const { return function_.get(); }
  const std::string& backend() const { return options_.backend; }
  std::size_t variant_count() const { return entries_.size(); }

  Ref call(const CallArguments& arguments);
  Reading read(const CallArguments& arguments);

  /// For the garbage collector.
  int traverse(visitproc visit, void* arg) const;

 private:
  struct Entry {
    std::shared_ptr<const Variant> variant;
    /// The entry that served the call after this one's last, which is the first to be tried then.
    std::size_t successor;
  };

  Ref try_each(const Invocation& call, Values& values);
  Ref try_one(std::size_t entry, const Invocation& call, Values& values);
  std::unique_lock<std::recursive_timed_mutex> lock_compiler();
  std::shared_ptr<const Variant> compile(const Invocation& call, Values& values);
  void keep(std::shared_ptr<const Variant> variant);

  Ref function_;
  CompileOptions options_;
  bool strict_;
  History history_;
  /// The GIL guards these. Other threads may add or replace entries while a kernel runs.
  std::vector<Entry> entries_;
  std::size_t latest_ = 0;
  std::minstd_rand evictions_;
  std::uint64_t compilations_ = 0;
  /// Threads that miss together compile once. Recursive, because reading may run a property.
  std::unique_ptr<std::recursive_timed_mutex> compiling_;
  pid_t process_ = 0;
};

}  // namespace triode::python
