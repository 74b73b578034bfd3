#include "dispatcher.hpp"

#include <unistd.h>

#include <array>

#include <triode/tune.hpp>

#include "compiler.hpp"
#include "interrupts.hpp"
#include "named.hpp"

namespace triode::python {
namespace {

/// Each maps a library, and Linux allows a process 65,530 mappings. One that is dropped and wanted
/// again comes back from the compile cache.
constexpr std::size_t most_variants = 1024;

/// Enough for a call with some forty arrays to leave the heap alone.
constexpr std::size_t stack_scratch = 4096;

}  // namespace

Dispatcher::Dispatcher(Ref function, CompileOptions options, bool strict)
    : function_(std::move(function)), options_(std::move(options)), strict_(strict) {}

Ref Dispatcher::call(const CallArguments& arguments) {
  const Invocation call{function(), arguments};
  std::array<std::byte, stack_scratch> buffer;
  std::pmr::monotonic_buffer_resource scratch(buffer.data(), buffer.size());
  Values values(&scratch);

  while (true) {
    const std::uint64_t known = compilations_;
    if (Ref result = try_each(call, values)) return result;

    std::unique_lock lock = lock_compiler();
    if (compilations_ != known) continue;
    const std::shared_ptr<const Variant> variant = compile(call, values);
    lock.unlock();
    // The guards are not checked again: a property or another thread might change it every time.
    if (Ref result = variant->run(values)) return result;
    fail("the arguments do not fit the program that was just compiled for them");
  }
}

Reading Dispatcher::read(const CallArguments& arguments) {
  const InterruptibleCompiler interruptible;
  return read_function({function(), arguments}, strict_, history_);
}

std::unique_lock<std::recursive_timed_mutex> Dispatcher::lock_compiler() {
  // In a child of fork(), the mutex may be held by a thread that is not there. It is left behind.
  if (std::exchange(process_, ::getpid()) != ::getpid()) {
    std::ignore = compiling_.release();
    compiling_ = std::make_unique<std::recursive_timed_mutex>();
  }
  std::unique_lock lock(*compiling_, std::defer_lock);
  while (!without_gil([&] { return lock.try_lock_for(std::chrono::milliseconds(40)); }))
    check_signals();
  return lock;
}

Ref Dispatcher::try_one(std::size_t entry, const Invocation& call, Values& values) {
  const std::size_t previous = latest_;
  Ref result = std::shared_ptr(entries_[entry].variant)->call(call, values);
  if (result) entries_[previous].successor = latest_ = entry;
  return result;
}

Ref Dispatcher::try_each(const Invocation& call, Values& values) {
  if (entries_.empty()) return {};
  const std::size_t latest = latest_;
  const std::size_t likeliest = entries_[latest].successor;
  if (Ref result = try_one(likeliest, call, values)) return result;
  if (Ref result = latest != likeliest ? try_one(latest, call, values) : Ref()) return result;
  for (std::size_t entry = entries_.size(); entry-- > 0;)
    if (entry != likeliest && entry != latest)
      if (Ref result = try_one(entry, call, values)) return result;
  return {};
}

std::shared_ptr<const Variant> Dispatcher::compile(const Invocation& call, Values& values) {
  Reading reading = read(call.arguments);
  CompileOptions options = options_;
  const NamedInputs inputs(reading.program, reading.binding.inputs, reading.values);
  if (options.verify) options.verify = inputs.tensors();
  Kernel kernel = compiling(
      [&] { return compile_for(compiler(), reading.program, inputs.tensors(), options); });
  values = std::move(reading.values);
  auto variant = std::make_shared<const Variant>(std::move(reading.binding), reading.program,
                                                 std::move(kernel), values);
  ++compilations_;
  keep(variant);
  return variant;
}

/// To drop the least recently used would drop each one of a long cycle just before its turn.
void Dispatcher::keep(std::shared_ptr<const Variant> variant) {
  const bool is_full = entries_.size() == most_variants;
  const std::size_t entry = is_full ? evictions_() % most_variants : entries_.size();
  if (!is_full) entries_.emplace_back();
  // The one that is dropped goes last, since releasing what it holds may run Python code.
  std::swap(entries_[entry].variant, variant);
  entries_[entry].successor = entries_[latest_].successor = entry;
  latest_ = entry;
}

int Dispatcher::traverse(visitproc visit, void* arg) const {
  Py_VISIT(function());
  for (const Entry& entry : entries_)
    if (const int stop = entry.variant->guards().traverse(visit, arg)) return stop;
  return 0;
}

}  // namespace triode::python
