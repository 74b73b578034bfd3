// What can be checked of the inputs without knowing their sizes.

#include "binding.hpp"

#include <triode/plugin/format.hpp>
#include <triode/sharding.hpp>

namespace triode::detail {
namespace {

std::string describe(DType dtype, int rank) {
  if (rank == 0) return format("a scalar of {}", numpy_name(dtype));
  return format("a {}-d array of {}", rank, numpy_name(dtype));
}

/// bool, integer, float, complex: each can stand for those before it.
int kind_of(DType dtype) {
  if (is_inexact(dtype)) return is_complex(dtype) ? 3 : 2;
  return is_integer(dtype) ? 1 : 0;
}

Tensor convert(const std::string& name, const Tensor& input, DType dtype) {
  const Scalar given = Scalar::load(input.dtype, input.data);
  const Scalar converted = given.cast(dtype);
  const bool changes_sign = is_signed(input.dtype) != is_signed(dtype) && given.integer < 0;
  if (is_integer(dtype) && (converted.integer != given.integer || changes_sign))
    fail("the argument '{}' is {}, which does not fit in {}", name, given, numpy_name(dtype));
  return Tensor::of(converted);
}

[[noreturn]] void refuse_unknown(const Program& program, const std::string& name) {
  std::vector<std::string> names;
  for (const Parameter& parameter : program.parameters) names.push_back(name_of(parameter));
  const std::string hint = suggestion(name, names);
  fail("'{}' has no parameter '{}'{}", program.name, name,
       !hint.empty() || names.empty() ? hint : "; it has " + join(names));
}

}  // namespace

Binding::Binding(const Program& program, std::span<const Implied> implied,
                 const NamedTensors& inputs)
    : program_(program), implied_(implied), values_(program.parameters.size()) {
  for (const auto& [name, input] : inputs) bind(name, input);
  check_complete();
  check_overlaps();
}

const Container* Binding::array_at(std::size_t k) const {
  return std::get_if<Container>(&program_.parameters[k]);
}

bool Binding::is_written(std::size_t k) const {
  return array_at(k) != nullptr && program_.body.effects().writes.contains(*array_at(k));
}

bool Binding::conflict(std::size_t a, std::size_t b) const {
  return a != b && array_at(a) && array_at(b) && (is_written(a) || is_written(b)) &&
         may_overlap(memory_at(a), memory_at(b));
}

void Binding::bind(const std::string& name, const Tensor& input) {
  const auto parameter = std::ranges::find(program_.parameters, name, name_of);
  if (parameter == program_.parameters.end()) refuse_unknown(program_, name);
  const std::size_t k = parameter - program_.parameters.begin();
  if (values_[k]) fail("the argument '{}' is given twice", name);
  if (input.strides.size() != input.shape.size())
    fail("the argument '{}' must have one stride for each axis", name);

  if (const std::string place = array_at(k) ? array_at(k)->place() : ""; input.place != place)
    fail("the argument '{}' must lie in {} memory", name, place.empty() ? "host" : place);

  const DType dtype = array_at(k) ? array_at(k)->dtype() : DType::i64;
  const int rank = array_at(k) ? array_at(k)->rank() : 0;
  // What the program wrote to a converted scalar would never reach the caller.
  const bool converts =
      rank == 0 && kind_of(input.dtype) <= kind_of(dtype) && !is_written(k) && input.place.empty();
  if (input.rank() != rank || (input.dtype != dtype && !converts))
    fail("the argument '{}' must be {}, not {}", name, describe(dtype, rank),
         describe(input.dtype, input.rank()));
  values_[k] = input.dtype == dtype ? input : convert(name, input, dtype);
  if (input.sharding || (array_at(k) && array_at(k)->sharding())) bind_shard(k, input);
}

void Binding::bind_shard(std::size_t k, const Tensor& input) {
  const std::string& name = name_of(program_.parameters[k]);
  const Sharding wanted = array_at(k) ? array_at(k)->sharding() : Sharding();
  if (input.sharding != wanted)
    fail("the argument '{}' must be {}", name, wanted ? format("sharded as {}", wanted) : "whole");
  if (input.whole.size() != input.shape.size() ||
      input.shape != wanted.shard_shape(input.whole, sharding::rank()) ||
      input.strides != Tensor::row_major_strides(input.shape))
    fail("the argument '{}' is not this rank's shard, in row-major order", name);
  shards_[k] = input;
  values_[k] = input.outline();
  values_[k]->data = input.data;
}

void Binding::check_complete() const {
  std::vector<std::string> missing;
  for (std::size_t k = 0; k < values_.size(); ++k)
    if (!values_[k] && std::ranges::count(implied_, k, &Implied::symbol) == 0)
      missing.push_back(name_of(program_.parameters[k]));
  if (!missing.empty())
    fail("'{}' is missing the argument{} '{}'", program_.name, missing.size() > 1 ? "s" : "",
         join(missing, "', '"));
}

void Binding::check_overlaps() const {
  for (std::size_t a = 0; a < values_.size(); ++a) {
    for (std::size_t b = a + 1; b < values_.size(); ++b) {
      if (!conflict(a, b)) continue;
      const Container& first = *array_at(a);
      const Container& second = *array_at(b);
      if (!program_.allows_overlap(first, second))
        fail(
            "the arguments '{}' and '{}' overlap, and '{}' writes '{}' as if they did not; "
            "pass a copy of one",
            first, second, program_.name, is_written(a) ? first : second);
    }
  }
}

std::vector<Argument> Binding::arguments() const {
  std::vector<Argument> arguments;
  for (const std::optional<Tensor>& given : values_)
    arguments.push_back(given ? Argument{given->data, given->shape.data(), given->strides.data()}
                              : Argument{});
  return arguments;
}

void Binding::adopt(Tensor& result) const {
  for (std::size_t k = 0; k < values_.size(); ++k)
    if (!result.owner && values_[k] && may_overlap(result, memory_at(k)))
      result.owner = memory_at(k).owner;
}

}  // namespace triode::detail
