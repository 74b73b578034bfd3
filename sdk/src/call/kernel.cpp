// Calling a compiled program.

#include <boost/container/small_vector.hpp>

#include "binding.hpp"
#include "kernel_state.hpp"
#include "sources.hpp"

namespace triode {
namespace {

constexpr std::size_t stack_arguments = 32;

/// Gives each symbol that was left out the value that an extent or a stride implies.
void complete(const Program& program, std::span<const detail::Implied> implied,
              std::span<Argument> arguments, std::span<std::int64_t> values) {
  const auto missing = [&](std::size_t k) {
    fail("'{}' is missing the argument '{}'", program.name, name_of(program.parameters[k]));
  };
  for (std::size_t k = 0; k < arguments.size(); ++k)
    if (!arguments[k].data && !arguments[k].shape &&
        std::holds_alternative<Container>(program.parameters[k]))
      missing(k);
  for (const detail::Implied& source : implied)
    if (void*& data = arguments[source.symbol].data; data == nullptr)
      data = &(values[source.symbol] = source.value(arguments[source.array]));
  for (std::size_t k = 0; k < arguments.size(); ++k)
    if (arguments[k].data == nullptr && std::holds_alternative<Symbol>(program.parameters[k]))
      missing(k);
}

/// A scalar counts only if the program can change it.
NamedTensors array_arguments(const Program& program, const NamedTensors& inputs) {
  NamedTensors arrays;
  for (const Parameter& parameter : program.parameters) {
    const auto* array = std::get_if<Container>(&parameter);
    if (array != nullptr && (array->rank() > 0 || program.body.effects().writes.contains(*array)))
      arrays.push_back(*std::ranges::find(inputs, array->name(), &NamedTensors::value_type::first));
  }
  return arrays;
}

bool is_sequence(const Result& result) {
  return result.kind == ResultKind::tuple || result.kind == ResultKind::list;
}

/// A None has no value to store, but it keeps its number.
void append_results(const std::vector<Result>& results, NamedTensors& outputs) {
  int position = 0;
  for (const Result& result : results) {
    if (is_sequence(result)) continue;
    const std::string suffix = is_sequence(results.front()) ? format("_{}", position++) : "";
    if (result.kind != ResultKind::none) outputs.emplace_back("__return" + suffix, result.value);
  }
}

}  // namespace

const Program& Kernel::program() const { return state_->program; }
bool Kernel::from_cache() const { return state_->from_cache; }

bool Kernel::try_call(std::span<const Argument> arguments, std::vector<Result>& results) const {
  const State& state = *state_;
  const std::size_t count = state.program.parameters.size();
  if (arguments.size() != count)
    fail("'{}' has {} parameters, not {}", state.program.name, count, arguments.size());

  boost::container::small_vector<Argument, stack_arguments> all(arguments.begin(), arguments.end());
  boost::container::small_vector<std::int64_t, stack_arguments> values(
      count, boost::container::default_init);
  complete(state.program, state.implied, {all.data(), count}, {values.data(), count});
  return detail::showing_source(state.program, [&] {
    return state.executable->run({all.data(), count}, results);
  });
}

std::vector<Result> Kernel::call(const NamedTensors& inputs) const {
  detail::Binding binding(state_->program, state_->implied, inputs);
  std::vector<Result> results;
  if (!try_call(binding.arguments(), results)) {
    binding.repack();
    try {
      if (!try_call(binding.arguments(), results)) binding.explain_misfit();
    } catch (const Error& error) {
      if (!error.exception().empty()) binding.write_back();
      throw;
    }
    binding.write_back();
  }
  for (Result& result : results)
    if (result.kind == ResultKind::array) binding.adopt(result.value);
  return results;
}

NamedTensors Kernel::operator()(const NamedTensors& inputs) const {
  const std::vector<Result> results = call(inputs);
  NamedTensors outputs = array_arguments(program(), inputs);
  append_results(results, outputs);
  return outputs;
}

}  // namespace triode
