#include "agreement.hpp"

#include <triode/analysis/liveness.hpp>
#include <triode/ir/memory.hpp>

#include "world.hpp"

namespace triode::sharding::detail {
namespace {

constexpr std::int64_t sample_elements = 1 << 12;

/// For each digest, whether some rank has another. A bit that differs is set both in the union of
/// the ranks' bits and in the union of their complements.
std::vector<bool> which_differ(const std::vector<Digest>& digests) {
  std::vector<std::uint64_t> bits;
  for (const Digest& digest : digests) {
    const std::uint64_t own = std::stoull(digest.hex().substr(0, 16), nullptr, 16);
    bits.insert(bits.end(), {own, ~own});
  }
  ranks().all_reduce({DType::u64, bits.data(), {std::ssize(bits)}, {1}}, Prim::bit_or);
  std::vector<bool> differ;
  for (std::size_t k = 0; k < bits.size(); k += 2) differ.push_back((bits[k] & bits[k + 1]) != 0);
  return differ;
}

Tensor sample_of(Tensor array) {
  while (array.size() > sample_elements) {
    const auto longest = std::ranges::max_element(array.shape) - array.shape.begin();
    array.shape[longest] = (array.shape[longest] + 1) / 2;
    array.strides[longest] *= 2;
  }
  return array;
}

/// Of an array on a device, only a sample is worth fetching.
Digest digest_of(Tensor array) {
  Digest digest = Digest().add(join(array.shape));
  if (array.size() == 0) return digest;
  for (int axis = 0; axis < array.rank(); ++axis)
    if (array.strides[axis] == 0) array.shape[axis] = 1;
  if (!array.place.empty()) array = on_host(sample_of(array));
  const std::int64_t bytes = array.size() * size_of(array.dtype);
  if (memory_of(array).end - memory_of(array).begin != bytes) array = array.clone();
  return digest.add({reinterpret_cast<const char*>(memory_of(array).begin), std::size_t(bytes)});
}

Tensor tensor_for(const Parameter& parameter, const Argument& argument) {
  const auto* array = std::get_if<Container>(&parameter);
  if (array == nullptr) return {DType::i64, argument.data};
  return {.dtype = array->dtype(),
          .data = argument.data,
          .shape = {argument.shape, argument.shape + array->rank()},
          .strides = {argument.strides, argument.strides + array->rank()},
          .place = array->place()};
}

[[noreturn]] void refuse_difference(const std::string& what) {
  raise("ValueError", format("{} between the ranks, and only a sharded array may; make it the same "
                             "on all of them, such as with one seed, or shard it",
                             what));
}

}  // namespace

Agreement::Agreement(const Program& program) : program_(program) {
  if (size() == 1) return;
  text_.add(print(program, Annotations::omit));
  // Twice, as check() does when it finds a difference, in case another rank has come to that.
  if (which_differ({text_}).front()) check_same_program();
  Facts facts;
  for (const Sym& requirement : program.requirements) facts = facts.with(requirement);
  for (std::size_t k = 0; k < program.parameters.size(); ++k) {
    const auto* array = std::get_if<Container>(&program.parameters[k]);
    // What is overwritten before it is read may come from numpy.empty.
    if (array ? !array->sharding() && live_on_entry(program.body, *array, facts)
              : program.body.effects().symbols.contains(std::get<Symbol>(program.parameters[k])))
      read_.push_back(k);
  }
}

void Agreement::check_same_program() const {
  if (which_differ({text_}).front())
    refuse_difference(format("a constant, a type or a layout in '{}' differs", program_.name));
}

void Agreement::check(std::span<const Argument> arguments) const {
  if (size() == 1) return;
  std::vector<Digest> digests;
  Digest all = text_;
  for (const std::size_t k : read_)
    all.add(
        digests.emplace_back(digest_of(tensor_for(program_.parameters[k], arguments[k]))).hex());
  if (!which_differ({all}).front()) return;
  check_same_program();
  const std::vector<bool> differ = which_differ(digests);
  const std::size_t first = std::ranges::find(differ, true) - differ.begin();
  refuse_difference(format("'{}' differs", name_of(program_.parameters[read_.at(first)])));
}

void check_same_whole(const Tensor& whole) {
  const auto is_zero = [](std::int64_t stride) { return stride == 0; };
  if (size() == 1 || std::ranges::all_of(whole.strides, is_zero)) return;
  if (which_differ({digest_of(sample_of(whole).clone()).add(join(whole.shape))}).front())
    refuse_difference("the array that is to be sharded differs");
}

}  // namespace triode::sharding::detail
