#include "variant.hpp"

#include <algorithm>
#include <bit>

#include "callbacks.hpp"
#include "errstate.hpp"
#include "holding.hpp"
#include "inspection.hpp"
#include "results.hpp"
#include "scratch.hpp"
#include "shards.hpp"
#include "survey.hpp"

namespace triode::python {
namespace {

/// The geometry is copied because another thread may assign to `shape` while the kernel runs.
Argument array_argument(PyArrayObject* array, Scratch& scratch) {
  const int rank = PyArray_NDIM(array);
  auto* shape = scratch.take<std::int64_t>(2 * rank);
  auto* strides = shape + rank;
  const int shift = std::countr_zero(static_cast<std::size_t>(PyArray_ITEMSIZE(array)));
  for (int axis = 0; axis < rank; ++axis) {
    shape[axis] = PyArray_DIM(array, axis);
    strides[axis] = PyArray_STRIDE(array, axis) >> shift;
  }
  return {PyArray_DATA(array), shape, strides};
}

/// For each pair of axes along which it moves, whether the later one is slower in memory.
std::uint64_t inversions_of(PyArrayObject* array) {
  std::uint64_t inversions = 0;
  const auto moves = [&](int axis) {
    return PyArray_DIM(array, axis) > 1 && PyArray_STRIDE(array, axis) != 0;
  };
  for (int later = 1; later < PyArray_NDIM(array); ++later)
    for (int axis = 0; axis < later; ++axis)
      inversions =
          std::rotl(inversions, 1) ^ std::uint64_t(moves(axis) && moves(later) &&
                                                   std::abs(PyArray_STRIDE(array, later)) >
                                                       std::abs(PyArray_STRIDE(array, axis)));
  return inversions;
}

Argument number_argument(PyObject* number, Scratch& scratch) {
  void* storage = scratch.take<double>(2);
  number_of(number)->exact().store(storage);
  return {storage};
}

}  // namespace

Variant::Variant(Binding binding, const Program& program, Kernel kernel, const Values& values,
                 Replays replays, bool counts_turns, Maker maker)
    : binding_(std::move(binding)),
      program_(program),
      kernel_(std::move(kernel)),
      replays_(replays),
      counts_turns_(counts_turns),
      maker_(maker),
      brevity_(program) {
  if (replays != Replays::none) saved_ = written_parameters(program);
  std::erase_if(saved_, [&](std::size_t parameter) { return !is_array(parameter); });
  const FlatSet<Container>& written = program.body.effects().writes;
  for (std::size_t second = 0; second < program.parameters.size(); ++second) {
    if (binding_.inputs[second] >= 0 &&
        (is_array(second) || std::holds_alternative<Symbol>(program.parameters[second])))
      sized_inputs_.push_back(binding_.inputs[second]);
    if (is_array(second) && is_shard(values[binding_.inputs[second]].get()))
      outlines_[second] = tensor_of(values[binding_.inputs[second]].get()).outline();
    if (is_array(second) && !std::get<Container>(program.parameters[second]).layout().order)
      inversions_.emplace_back(second,
                               inversions_of(as_array(values[binding_.inputs[second]].get())));
    for (std::size_t first = 0; first < second; ++first) {
      if (!is_array(first) || !is_array(second)) continue;
      const auto& a = std::get<Container>(program.parameters[first]);
      const auto& b = std::get<Container>(program.parameters[second]);
      if (!written.contains(a) && !written.contains(b)) continue;
      // Code that allows for an overlap is right without one but slower, so it insists on one.
      const bool allowed = program.allows_overlap(a, b);
      if (!allowed || overlap(first, second, values)) pairs_.push_back({first, second, allowed});
    }
  }
}

bool Variant::is_array(std::size_t parameter) const {
  const int guard = binding_.inputs[parameter];
  return guard >= 0 && guards().list[guard].expected.kind == Expectation::Kind::array;
}

bool Variant::overlap(std::size_t first, std::size_t second, const Values& values) const {
  const auto bytes = [&](std::size_t parameter) {
    return bytes_of(as_array(values[binding_.inputs[parameter]].get()));
  };
  return bytes(first).meets(bytes(second));
}

[[gnu::noinline]] Profiler* Variant::profiler_for(const Values& values) const {
  const auto inputs = [&] { return NamedInputs(program_, binding_.inputs, values); };
  return Inspection::current()->meet(
      {is_retired_, maker_.function, program_, kernel_.program(), *maker_.options, inputs});
}

bool Variant::call_kernel(std::span<const Argument> arguments, std::span<PyObject* const> arrays,
                          const Values& values, std::vector<Result>& results, bool is_brief) const {
  const Replays replays = replays_;
  if (replays == Replays::first_limit) replays_ = Replays::none;
  Inspection* const inspection = Inspection::current();
  Profiler* const profiler = inspection != nullptr ? profiler_for(values) : nullptr;
  const auto work = [&] {
    if (profiler == nullptr) return kernel_.try_call(arguments, results);
    bool fits = false;
    inspection->record(*profiler, [&] { fits = profiler->kernel().try_call(arguments, results); });
    return fits;
  };
  const auto attempt = [&] { return is_brief || guards().keeps_gil ? work() : without_gil(work); };
  if (replays == Replays::none) return attempt();
  std::vector<Ref> copies;
  for (const std::size_t k : saved_)
    copies.push_back(Ref::own(PyArray_NewCopy(as_array(arrays[k]), NPY_KEEPORDER)));
  const PrintCounter counter;
  try {
    return attempt();
  } catch (const Error& error) {
    const bool is_programs = !error.exception().empty() &&
                             error.exception() != "KeyboardInterrupt" &&
                             PyErr_Occurred() == nullptr;
    if (replays == Replays::all ? !is_programs : error.exception() != Check::limit) throw;
  }
  if (replays == Replays::first_limit) replays_ = Replays::limits;
  for (std::size_t k = 0; k < copies.size(); ++k)
    if (PyArray_ISWRITEABLE(as_array(arrays[saved_[k]])) &&
        PyArray_CopyInto(as_array(arrays[saved_[k]]), as_array(copies[k].get())) < 0)
      throw PythonError();
  throw Replay{is_retired_, counter.printed};
}

Ref Variant::call(const Invocation& call, Values& values) const {
  const bool suits = !*is_retired_ && binding_.float_errors == float_errors() &&
                     guards().takes(call.arguments) && guards().check(call, values) == nullptr;
  return suits && binding_.separation.holds(values) ? run(values) : Ref();
}

std::uint64_t Variant::digest_of_sizes(const Values& values) const {
  std::uint64_t digest = 1;
  const auto mix = [&](std::uint64_t size) {
    digest = std::rotl((digest ^ size) * 0x9e3779b97f4a7c15, 31);
  };
  for (const int guard : sized_inputs_) {
    PyObject* value = values[guard].get();
    if (guards().list[guard].expected.kind != Expectation::Kind::array) {
      mix(number_of(value)->value.integer);
      continue;
    }
    for (const npy_intp extent :
         std::span(PyArray_DIMS(as_array(value)), PyArray_NDIM(as_array(value))))
      mix(extent);
  }
  return digest;
}

Ref Variant::run(const Values& values) const {
  const std::uint64_t sizes = digest_of_sizes(values);
  if (brevity_.holds_for(sizes) && guards().held.empty() && !binding_.finisher.changes_objects())
    return run(values, nullptr);
  return brevity_.observe(sizes, [&] {
    Interruptible interruptible(guards(), values);
    return run(values, &interruptible);
  });
}

Ref Variant::run(const Values& values, Interruptible* interruptible) const {
  Scratch scratch;
  const std::size_t count = binding_.inputs.size();
  const std::span arguments(scratch.take<Argument>(count + 1), count + (counts_turns_ ? 1 : 0));
  static constexpr std::int64_t one = 1;
  std::int64_t turns = 0;
  if (counts_turns_) arguments.back() = {&turns, &one, &one};
  const std::span arrays(scratch.take<PyObject*>(count), count);
  auto* bytes = scratch.take<ByteRange>(count);

  for (std::size_t k = 0; k < count; ++k) {
    const int guard = binding_.inputs[k];
    PyObject* value = guard < 0 ? nullptr : values[guard].get();
    arrays[k] = is_array(k) ? value : nullptr;
    if (arrays[k] == nullptr) {
      arguments[k] = guard < 0 ? Argument() : number_argument(value, scratch);
      continue;
    }
    // Python code may have run since the guards saw it.
    if (!array_fits(guards().list[guard].expected, value)) return {};
    arguments[k] = array_argument(as_array(value), scratch);
    if (!pairs_.empty()) bytes[k] = bytes_of(as_array(value));
  }
  for (const auto& [k, whole] : outlines_)
    arguments[k] = {arguments[k].data, whole.shape.data(), whole.strides.data()};
  for (const auto& [k, inversions] : inversions_)
    if (inversions_of(as_array(arrays[k])) != inversions) return {};
  for (const Pair& pair : pairs_)
    if (bytes[pair.first].meets(bytes[pair.second]) != pair.overlap) return {};

  std::vector<Result> results = std::move(spare_results_);
  try {
    std::optional<ServingCalls> serving;
    std::optional<Holding> holding;
    if (interruptible) serving.emplace(values), holding.emplace(guards(), values);
    if (!call_kernel(arguments, arrays, values, results, interruptible == nullptr)) return {};
  } catch (...) {
    if (interruptible) interruptible->release();
    throw;
  }
  ++tally.calls;
  tally.turns += turns;
  const bool holds = binding_.finisher.changes_objects();
  if (holds) interruptible->hold();
  Ref result = binding_.finisher(to_python(results, arrays), values);
  if (holds) interruptible->release();
  results.clear();
  spare_results_ = std::move(results);
  return result;
}

}  // namespace triode::python
