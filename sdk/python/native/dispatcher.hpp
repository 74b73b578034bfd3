// The dispatcher: finds the variant for a call, or compiles one, or hands the call to CPython.

#pragma once

#include "detours.hpp"
#include "small_calls.hpp"
#include "timing.hpp"
#include "variant.hpp"

#include <mutex>
#include <random>

namespace triode::python {

class Dispatcher {
 public:
  /// Unless the role is `whole`, the policy says which calls are compiled: see _mixed/policy.py.
  Dispatcher(Ref function, CompileOptions options, bool strict, ReadRequest::Role role, Ref policy);

  PyObject* function() const { return function_.get(); }
  const std::string& backend() const { return options_.backend; }
  std::size_t variant_count() const {
    return std::ranges::count(entries_, definitions_seen(), &Entry::definitions);
  }

  Ref call(const CallArguments& arguments);
  /// For a program that runs on its own, and so cannot be replayed.
  Reading read(const CallArguments& arguments);

  /// From now on, calls like that go there.
  void redirect(std::uint64_t signature, Ref target) {
    detours_.add(signature, std::move(target), -1);
  }

  Timing compiled;
  Timing detoured;

  /// For the garbage collector.
  int traverse(visitproc visit, void* arg) const;

 private:
  struct Entry {
    std::shared_ptr<const Variant> variant;
    /// The entry that served the call after this one's last, which is the first to be tried then.
    std::size_t successor;
    /// definitions_seen() when it was compiled.
    std::uint64_t definitions;
  };

  /// Grows whenever Python defines a transformation that might change what is compiled here.
  std::uint64_t definitions_seen() const;

  Reading read(const CallArguments& arguments, ReadRequest request);
  bool may_call_host() const;
  Ref early_detour(const CallArguments& arguments);
  void review(const Variant& variant, const Invocation& call, const Values& values);
  Ref call_variant(const CallArguments& arguments, Ref& detour);
  Ref try_each(const Invocation& call, Values& values);
  Ref try_one(std::size_t entry, const Invocation& call, Values& values);
  std::unique_lock<std::recursive_timed_mutex> lock_compiler();
  std::shared_ptr<const Variant> compile_whole(const CallArguments& arguments, Values& values);
  /// Null if the policy wants a detour.
  std::shared_ptr<const Variant> consult(const Invocation& call, Values& values, Ref& detour);
  /// Null after it has set a detour, if the machine has no C++ compiler.
  std::shared_ptr<const Variant> compile_or_leave(
      const std::function<std::shared_ptr<const Variant>()>& work, std::uint64_t signature,
      Ref& detour);
  std::uint64_t signature_of(const CallArguments& arguments) const;
  std::string latest_change(const Invocation& call) const;
  std::shared_ptr<const Variant> compile(Reading reading, Values& values, Variant::Replays replays,
                                         bool counts_turns = false);
  void keep(std::shared_ptr<const Variant> variant);
  void keep(std::shared_ptr<SmallCalls> calls);

  Ref function_;
  CompileOptions options_;
  bool strict_;
  ReadRequest::Role role_;
  Ref policy_;
  /// What runs a call in CPython from its start.
  Ref plain_;
  Detours detours_;
  /// At most one for each signature.
  std::vector<std::shared_ptr<SmallCalls>> small_calls_;
  History history_;
  /// The GIL guards these. Other threads may add or replace entries while a kernel runs.
  std::vector<Entry> entries_;
  std::size_t latest_ = 0;
  std::minstd_rand evictions_;
  std::uint64_t compilations_ = 0;
  /// definitions_seen() when the policy was last asked.
  std::uint64_t definitions_ = 0;
  /// Threads that miss together compile once. Recursive, because reading may run a property.
  std::unique_ptr<std::recursive_timed_mutex> compiling_;
  pid_t process_ = 0;
};

}  // namespace triode::python
