// Making up the arguments of a call, copying them and showing them.

#include <cstddef>
#include <cstring>
#include <numbers>

#include <triode/ir/memory.hpp>
#include <triode/verify.hpp>

#include "sizes.hpp"

namespace triode {
namespace {

using detail::Random;
using detail::Sizes;

/// More than this would take the interpreter minutes.
constexpr double hopeless_work = 2e9;

struct Plan {
  int low;
  int high;
  /// Integers that are not negative are more likely to be valid subscripts.
  bool subscripts;
  /// How many elements after its partner an argument starts, if it may overlap one.
  std::optional<int> shift{};
  bool only_if_overlapping = false;
  /// Half of the floats use all their bits, so that a change of rounding shows.
  bool rounding = false;
};

// The last is long enough for a whole tile of 32 and a remainder.
constexpr Plan plans[] = {{0, 0, true},    {1, 1, true, 0},        {0, 2, false, 1},
                          {2, 3, true, 0}, {2, 4, false, 1, true}, {2, 4, true, -1, true},
                          {3, 5, false},   {4, 7, true, 2},        {33, 41, false, -3}};

Scalar random_element(DType dtype, const Plan& plan, Random& random) {
  if (is_inexact(dtype)) {
    const auto part = [&] {
      const double unit = plan.rounding && random.percent(50) ? std::numbers::pi / 13 : 0.25;
      return random.between(plan.subscripts ? 1 : -12, 12) * unit;
    };
    return Scalar{DType::c128, 0, part(), part()}.cast(dtype);
  }
  const int value = dtype == DType::b8 ? random.between(0, 1)
                    : plan.subscripts  ? random.between(0, std::max(plan.low - 1, 1))
                                       : random.between(-9, 9);
  return Scalar::of(std::int64_t{value}).cast(dtype);
}

/// Gives the tensors one block of random elements, the second starting `shift` after the first.
void allocate(const std::vector<Tensor*>& tensors, int shift, const Plan& plan, Random& random) {
  const DType dtype = tensors.front()->dtype;
  const std::int64_t width = size_of(dtype);
  std::int64_t below = 0;
  std::int64_t above = 0;
  for (const Tensor* tensor : tensors) {
    const MemoryRange range = memory_of(*tensor);
    below = std::max<std::int64_t>(below, -range.begin / width + std::abs(shift));
    above = std::max<std::int64_t>(above, range.end / width + std::abs(shift));
  }
  const Tensor block = Tensor::zeros(dtype, {below + above});
  for (std::int64_t k = 0; k < block.size(); ++k)
    random_element(dtype, plan, random).store(block.as<char>() + k * width);
  for (Tensor* tensor : tensors) {
    tensor->data = block.as<char>() + below * width;
    tensor->owner = block.owner;
    below += shift;
  }
}

NamedTensors make_inputs(const Program& program, const Sizes& sizes, const Plan& plan,
                         Random& random) {
  NamedTensors inputs;
  for (const Parameter& parameter : program.parameters) {
    Tensor& tensor = inputs.emplace_back(name_of(parameter), Tensor{}).second;
    if (const auto* array = std::get_if<Container>(&parameter)) {
      tensor = {array->dtype(), nullptr, sizes(array->shape()), sizes(array->strides())};
    } else {
      tensor = Tensor::of(Scalar::of(sizes(std::get<Symbol>(parameter))));
    }
  }
  const auto tensor_of = [&](const Container& array) {
    const auto found = std::ranges::find(program.parameters, Parameter(array));
    return &inputs[found - program.parameters.begin()].second;
  };
  std::vector<std::pair<Container, Container>> pairs = program.overlaps;
  random.shuffle(pairs);
  for (const auto& [a, b] : pairs)
    if (plan.shift && a != b && a.dtype() == b.dtype() && !tensor_of(a)->data &&
        !tensor_of(b)->data)
      allocate({tensor_of(a), tensor_of(b)}, *plan.shift, plan, random);
  for (auto& [name, tensor] : inputs)
    if (tensor.data == nullptr) allocate({&tensor}, 0, plan, random);
  return inputs;
}

std::string describe(const Tensor& tensor, std::int64_t most_elements) {
  std::vector<std::string> elements;
  for (std::int64_t k = 0; k < std::min(tensor.size(), most_elements); ++k)
    elements.push_back(to_string(Scalar::load(tensor.dtype, element_at(tensor, k))));
  if (tensor.size() > most_elements) elements.emplace_back("...");
  if (tensor.rank() == 0) return " = " + elements.front();
  const bool dense = tensor.strides == Tensor::row_major_strides(tensor.shape);
  return format(": {}[{}]{} = [{}]", tensor.dtype, join(tensor.shape),
                dense ? "" : format(" strides({})", join(tensor.strides)), join(elements));
}

}  // namespace

std::vector<NamedTensors> sample_inputs(const Program& program, const Sampling& sampling) {
  constexpr int attempts = 4;
  Random random(sampling.seed);
  std::vector<NamedTensors> samples;
  double spent = 0;
  for (Plan plan : plans) {
    plan.rounding = program.strict;
    if (plan.only_if_overlapping && program.overlaps.empty()) continue;
    const bool small = plan.low < plan.high && plan.high < 10;
    for (int draw = 0; draw < (small ? sampling.draws : 1); ++draw) {
      std::optional<Sizes> sizes;
      for (int attempt = 0; attempt < attempts && !sizes; ++attempt)
        sizes = Sizes::draw(program, plan.low, plan.high, sampling.work, random);
      const double work = sizes ? sizes->work() : hopeless_work;
      if (work >= hopeless_work) break;
      samples.push_back(make_inputs(program, *sizes, plan, random));
      // Where the requirements fix large sizes, the other plans would come to the same.
      if (spent += work; spent > 4 * sampling.work) return samples;
      if (4 * sampling.draws * work > sampling.work) break;
    }
  }
  return samples;
}

NamedTensors copy_inputs(const NamedTensors& inputs) {
  NamedTensors copies = inputs;
  std::vector<Tensor*> tensors;
  for (auto& [name, tensor] : copies)
    if (tensor.size() > 0) tensors.push_back(&tensor);
  std::ranges::sort(tensors, {}, [](const Tensor* t) { return memory_of(*t).begin; });
  for (auto first = tensors.begin(); first != tensors.end();) {
    MemoryRange range = memory_of(**first);
    auto last = std::next(first);
    for (; last != tensors.end() && memory_of(**last).meets(range); ++last)
      range.end = std::max(range.end, memory_of(**last).end);
    // The same address modulo the strictest alignment keeps each tensor aligned.
    const std::int64_t margin = range.begin % alignof(std::max_align_t);
    const Tensor block = Tensor::zeros(DType::u8, {margin + range.end - range.begin});
    const auto* source = reinterpret_cast<const char*>(range.begin);
    std::memcpy(block.as<char>() + margin, source, range.end - range.begin);
    for (; first != last; ++first) {
      (*first)->data = block.as<char>() + margin + ((*first)->as<char>() - source);
      (*first)->owner = block.owner;
    }
  }
  return copies;
}

std::string describe(const NamedTensors& inputs, std::int64_t most_elements) {
  std::vector<std::string> lines;
  for (const auto& [name, tensor] : inputs) {
    lines.push_back(name + describe(tensor, std::max<std::int64_t>(most_elements, 1)));
    for (std::size_t k = 0; k + 1 < lines.size(); ++k)
      if (const Tensor& other = inputs[k].second; may_overlap(tensor, other))
        lines.back() +=
            format(", starting at element {} of the memory of {}",
                   (tensor.as<char>() - other.as<char>()) / size_of(other.dtype), inputs[k].first);
  }
  return join(lines, "\n");
}

}  // namespace triode
