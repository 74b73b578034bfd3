#include "dispatcher.hpp"

#include <unistd.h>

#include <triode/support/process.hpp>
#include <triode/tune.hpp>

#include "compiler.hpp"
#include "interrupts.hpp"
#include "named.hpp"
#include "notice.hpp"
#include "results.hpp"
#include "scratch.hpp"
#include "survey.hpp"
#include "work.hpp"

namespace triode::python {
namespace {

/// Each maps a library, and Linux allows a process 65,530 mappings. One that is dropped and wanted
/// again comes back from the compile cache.
constexpr std::size_t most_variants = 1024;

bool has_flag(const Ref& object, const char* name) {
  return Ref::own(PyObject_GetAttrString(object.get(), name)).get() == Py_True;
}

}  // namespace

Dispatcher::Dispatcher(Ref function, CompileOptions options, bool strict, ReadRequest::Role role,
                       Ref policy)
    : function_(std::move(function)),
      options_(std::move(options)),
      strict_(strict),
      role_(role),
      policy_(std::move(policy)),
      plain_(policy_ ? Ref::own(PyObject_GetAttrString(policy_.get(), "plain")) : function_) {}

/// One that is known without asking any variant.
Ref Dispatcher::early_detour(const CallArguments& arguments) {
  if (!policy_ || (!entries_.empty() && !detours_.are_habitual() && small_calls_.empty()))
    return {};
  const std::uint64_t signature = signature_of(arguments);
  if (Ref target = entries_.empty()          ? detours_.take(signature, plain_)
                   : detours_.are_habitual() ? detours_.take_unasked(signature)
                                             : Ref())
    return target;
  const auto found = std::ranges::find(small_calls_, signature, &SmallCalls::signature);
  const bool is_small = found != small_calls_.end() && (*found)->takes({function(), arguments});
  return is_small ? plain_ : Ref();
}

Ref Dispatcher::call(const CallArguments& arguments) {
  Ref detour = early_detour(arguments);
  try {
    if (Ref result = detour ? Ref() : call_variant(arguments, detour)) return result;
  } catch (const Replay& replay) {
    detour = plain_;
    if (policy_) {
      const Ref answer =
          Ref::own(PyObject_CallMethod(policy_.get(), "replay", "K(LL)",
                                       static_cast<unsigned long long>(signature_of(arguments)),
                                       static_cast<long long>(replay.printed.lines),
                                       static_cast<long long>(replay.printed.characters)));
      detour = Ref::borrow(PyTuple_GET_ITEM(answer.get(), 0));
      *replay.is_retired = PyTuple_GET_ITEM(answer.get(), 1) == Py_True;
    }
  }
  // Null passes an exception on. Throwing it would take longer than CPython does to raise one.
  PyObject* result = nullptr;
  detoured([&] {
    result = PyObject_Vectorcall(detour.get(), arguments.values, arguments.positional,
                                 arguments.keywords);
    return true;
  });
  return Ref::adopt(result);
}

/// Gives null if it sets a detour instead. That is taken once this frame, which is large, has gone.
[[gnu::noinline]] Ref Dispatcher::call_variant(const CallArguments& arguments, Ref& detour) {
  const Invocation call{function(), arguments};
  Scratch scratch;
  Values values(&scratch);

  while (true) {
    const std::uint64_t known = compilations_;
    if (Ref result = compiled([&] { return try_each(call, values); })) return result;
    if (policy_ && (detour = detours_.take(signature_of(arguments), plain_))) return {};

    std::optional<Timing::Pause> pause(std::in_place);
    std::unique_lock lock = lock_compiler();
    if (compilations_ != known) continue;
    const std::shared_ptr<const Variant> variant =
        policy_ ? consult(call, values, detour) : compile_whole(arguments, values);
    if (!variant) return {};
    lock.unlock();
    pause.reset();
    // The guards are not checked again: a property or another thread might change it every time.
    if (Ref result = compiled([&] { return variant->run(values); })) return result;
    fail("the arguments do not fit the program that was just compiled for them");
  }
}

/// A detour may go to a copy of the function, so it must not outlast the code or the defaults.
std::uint64_t Dispatcher::signature_of(const CallArguments& arguments) const {
  PyObject* plain = function_of(function());
  if (plain == nullptr) return 0;
  return python::signature_of(arguments,
                              {PyFunction_GET_CODE(plain), PyFunction_GET_DEFAULTS(plain),
                               PyFunction_GET_KW_DEFAULTS(plain)});
}

Reading Dispatcher::read(const CallArguments& arguments) {
  Reading reading = read(arguments, {});
  return reading.needs_replay ? read(arguments, {.may_replay = false}) : std::move(reading);
}

Reading Dispatcher::read(const CallArguments& arguments, ReadRequest request) {
  const InterruptibleCompiler interruptible;
  request.strict = strict_;
  return read_function({function(), arguments}, request, history_);
}

/// Verification and tuning would run the program on their own.
bool Dispatcher::may_call_host() const {
  return !options_.verify && options_.recipe.empty() &&
         (options_.backend == "cpu" || options_.backend == "interpreter");
}

std::shared_ptr<const Variant> Dispatcher::compile_whole(const CallArguments& arguments,
                                                         Values& values) {
  Reading reading = read(arguments, {.may_call_host = may_call_host()});
  // Reading it again finds the statement at fault.
  if (reading.needs_replay && !can_be_undone(reading))
    reading = read(arguments, {.may_replay = false, .may_call_host = may_call_host()});
  const auto replays = reading.needs_replay ? Variant::Replays::all : Variant::Replays::none;
  return compile(std::move(reading), values, replays);
}

std::shared_ptr<const Variant> Dispatcher::consult(const Invocation& call, Values& values,
                                                   Ref& detour) {
  std::optional<Reading> reading;
  Ref finding;
  double spent = 0;
  if (std::exchange(definitions_, definitions_seen()) != definitions_seen())
    Ref::own(PyObject_CallMethod(policy_.get(), "forget_variants", nullptr));
  const Ref allowance = Ref::own(PyObject_GetAttrString(policy_.get(), "allowance"));
  try {
    ReadRequest request{.role = role_,
                        .may_replay = has_flag(policy_, "may_replay"),
                        .may_call_host = may_call_host(),
                        .budget = PyFloat_AsDouble(
                            Ref::own(PyObject_GetAttrString(allowance.get(), "budget")).get()),
                        .spent = &spent};
    while (!finding || (has_flag(finding, "suffers_from_calls") &&
                        std::exchange(request.may_call_host, false))) {
      reading = read(call.arguments, request);
      finding = survey_of(*reading);
    }
    limit_lists(*reading);
  } catch (const Error& error) {
    finding = obstacle_of(error);
  }
  Ref::own(PyObject_CallMethod(allowance.get(), "spend_on_reading", "d", spent));
  const std::uint64_t signature = signature_of(call.arguments);
  const Ref given = Ref::own(
      PyTuple_New(call.arguments.positional + std::ssize(items_of(call.arguments.keywords))));
  for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(given.get()); ++k)
    PyTuple_SET_ITEM(given.get(), k, Py_NewRef(call.arguments.values[k]));
  const Ref answer = Ref::own(PyObject_CallMethod(
      policy_.get(), "decide", "OKOO", finding.get(), static_cast<unsigned long long>(signature),
      given.get(), from_text(latest_change(call)).get()));
  if (answer.get() == Py_None) return compile_whole(call.arguments, values);
  if (PyBool_Check(answer.get())) {
    const bool is_reviewed = has_flag(policy_, "reviews");
    const auto work = [&] {
      return compile(std::move(reading.value()), values,
                     answer.get() == Py_True                    ? Variant::Replays::all
                     : has_flag(finding, "replays_limits")      ? Variant::Replays::limits
                     : has_flag(finding, "replays_first_limit") ? Variant::Replays::first_limit
                                                                : Variant::Replays::none,
                     is_reviewed && has_flag(finding, "needs_count_of_turns"));
    };
    std::shared_ptr<const Variant> variant = compile_or_leave(work, signature, detour);
    if (variant && is_reviewed)
      variant->tally.due = PyLong_AsLongLong(
          Ref::own(PyObject_GetAttrString(finding.get(), "calls_until_review")).get());
    return variant;
  }
  detour = Ref::borrow(PyTuple_GET_ITEM(answer.get(), 0));
  const Py_ssize_t calls = PyLong_AsSsize_t(PyTuple_GET_ITEM(answer.get(), 1));
  if (has_flag(answer, "is_for_small_calls"))
    keep(std::make_shared<SmallCalls>(reading.value(), signature, calls, false));
  else
    detours_.add(signature, detour, calls);
  return nullptr;
}

// The cache may have the program, so the compiler is not looked for beforehand.
std::shared_ptr<const Variant> Dispatcher::compile_or_leave(
    const std::function<std::shared_ptr<const Variant>()>& work, std::uint64_t signature,
    Ref& detour) try {
  return work();
} catch (const Error&) {
  const std::string& wanted = compiler().settings().compiler;
  if (options_.backend != "cpu" || options_.verify || find_program(wanted)) throw;
  Ref::own(PyObject_CallMethod(policy_.get(), "lacks_compiler", "O", from_text(wanted).get()));
  redirect(signature, detour = plain_);
  return nullptr;
}

std::uint64_t Dispatcher::definitions_seen() const {
  return options_.recipe.empty() ? definitions.for_strategies : definitions.of_any;
}

void Dispatcher::review(const Variant& variant, const Invocation& call, const Values& values) {
  const Timing::Pause pause;
  const Variant::Tally tally = std::exchange(variant.tally, {});
  const Reading reading = variant.reading_for(values);
  const double turns = static_cast<double>(tally.turns) / static_cast<double>(tally.calls);
  const Ref survey =
      survey_of(reading, variant.counts_turns() ? std::optional(turns) : std::nullopt);
  const std::uint64_t signature = signature_of(call.arguments);
  const Ref answer = Ref::own(PyObject_CallMethod(
      policy_.get(), "review", "OKLO", survey.get(), static_cast<unsigned long long>(signature),
      static_cast<long long>(tally.calls), tuple_of(values).get()));
  variant.tally.due = PyLong_AsLongLong(PyTuple_GET_ITEM(answer.get(), 0));
  const std::int64_t count = PyLong_AsLongLong(PyTuple_GET_ITEM(answer.get(), 1));
  if (count > 0)
    keep(std::make_shared<SmallCalls>(reading, signature, count, variant.counts_turns()));
}

void Dispatcher::keep(std::shared_ptr<SmallCalls> calls) {
  const auto known = std::ranges::find(small_calls_, calls->signature(), &SmallCalls::signature);
  if (known == small_calls_.end()) return small_calls_.push_back(std::move(calls));
  calls->widen_to(**known);
  // The one that is replaced goes last, since releasing what it holds may run Python code.
  std::swap(*known, calls);
}

/// The name of what keeps the latest variant from serving a call, if a guard does.
std::string Dispatcher::latest_change(const Invocation& call) const {
  if (entries_.empty()) return "";
  const std::shared_ptr<const Variant> latest = entries_[latest_].variant;
  Values values;
  const Guard* changed =
      latest->guards().takes(call.arguments) ? latest->guards().check(call, values) : nullptr;
  return changed != nullptr ? changed->name : "";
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
  if (entries_[entry].definitions != definitions_seen()) return {};
  const std::size_t previous = latest_;
  const std::shared_ptr<const Variant> variant = entries_[entry].variant;
  Ref result = variant->call(call, values);
  if (!result) return result;
  entries_[previous].successor = latest_ = entry;
  detours_.end_streak();
  if (variant->tally.due > 0 && variant->tally.calls >= variant->tally.due)
    review(*variant, call, values);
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

std::shared_ptr<const Variant> Dispatcher::compile(Reading reading, Values& values,
                                                   Variant::Replays replays, bool counts_turns) {
  CompileOptions options = options_;
  call_helper("triode._blas", "shorten_spin");
  const CompileNotice notice(reading.program.name);
  const NamedInputs inputs(reading.program, reading.binding.inputs, reading.values);
  if (options.verify) options.verify = inputs.tensors();
  const Program program = counts_turns ? with_turns_counted(reading.program) : reading.program;
  Kernel kernel =
      compiling([&] { return compile_for(compiler(), program, inputs.tensors(), options); });
  values = std::move(reading.values);
  auto variant = std::make_shared<const Variant>(std::move(reading.binding), reading.program,
                                                 std::move(kernel), values, replays, counts_turns,
                                                 Variant::Maker{function(), &options_});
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
  entries_[entry].definitions = definitions_seen();
  entries_[entry].successor = entries_[latest_].successor = entry;
  latest_ = entry;
}

int Dispatcher::traverse(visitproc visit, void* arg) const {
  Py_VISIT(function());
  Py_VISIT(policy_.get());
  Py_VISIT(plain_.get());
  for (const Entry& entry : entries_)
    if (const int stop = entry.variant->guards().traverse(visit, arg)) return stop;
  for (const std::shared_ptr<SmallCalls>& calls : small_calls_)
    if (const int stop = calls->traverse(visit, arg)) return stop;
  return detours_.traverse(visit, arg);
}

}  // namespace triode::python
