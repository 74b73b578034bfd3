#include "compute.hpp"

#include <cstring>
#include <map>
#include <mutex>
#include <numeric>

#include <triode/cfamily/expressions.hpp>
#include <triode/cfamily/writer.hpp>
#include "../prelude/text.hpp"
#include "module.hpp"

namespace triode::cuda::detail {
namespace {

constexpr unsigned threads_in_block = 256;
/// Enough loads in flight to hide the latency of memory.
constexpr std::int64_t elements_per_thread = 4;

/// Kernels are compiled once for each text, and stay loaded.
CUfunction kernel_for(const std::string& text) {
  static std::mutex mutex;
  static auto& known = *new std::map<std::string, CUfunction>;
  const std::lock_guard lock(mutex);
  if (!known.contains(text)) {
    const std::string source =
        format("{}\nnamespace triode::kernel {\n{}}\n", device_prelude(), text);
    auto image = std::make_unique<Image>(compile(source, {.options = {"--fmad=false"}}).image);
    known[text] = image->find("each");
    static_cast<void>(image.release());
  }
  return known.at(text);
}

/// One pass over arrays of one shape, in the order of the first one's memory.
class Sweep {
 public:
  Sweep(const Tensor& model, const std::vector<Operand>& operands) {
    std::vector<const Tensor*> arrays{&model};
    for (const Operand& operand : operands)
      if (operand.array) arrays.push_back(&*operand.array);
    join_axes(arrays);
    pass("i64 count", count_ = model.size());
    for (std::size_t axis = 1; axis < extents_.size(); ++axis)
      pass(format("i64 n{}", axis), extents_[axis]);
    std::size_t next = 1;
    for (const Operand& operand : operands) {
      const std::string name = format("x{}", values.size());
      const Container variable = Container::temporary(name, operand.dtype);
      values.emplace_back(Memlet{variable});
      print.variables[variable] = operand.array ? element(name, *operand.array, next++) : name;
      if (operand.array) continue;
      parameters_.push_back(format("{} {}", operand.dtype, name));
      operand.number.store(arguments_.emplace_back().data());
    }
  }

  /// Passes an array, and gives the text of its current element.
  std::string element(const std::string& name, const Tensor& array, std::size_t number) {
    pass(format("{}* {}", cfamily::stored(array.dtype), name), array.data);
    std::vector<std::string> terms;
    for (std::size_t axis = 0; axis < extents_.size(); ++axis) {
      const std::int64_t stride = strides_[axis][number];
      if (stride == 0) continue;
      terms.push_back(stride == 1 ? format("i{}", axis) : format("i{} * {}_{}", axis, name, axis));
      if (stride != 1) pass(format("i64 {}_{}", name, axis), stride);
    }
    return format("{}[{}]", name, terms.empty() ? "0" : join(terms, " + "));
  }

  template <class T>
  void pass(std::string parameter, T value) {
    parameters_.push_back(std::move(parameter));
    std::memcpy(arguments_.emplace_back().data(), &value, sizeof value);
  }

  unsigned blocks(std::int64_t most) const {
    return std::clamp<std::int64_t>(count_ / (threads_in_block * elements_per_thread), 1, most);
  }

  void run(unsigned blocks, const std::string& before, const std::string& each,
           const std::string& after) {
    cfamily::Writer out;
    out.open("extern \"C\" __global__ void each({})", join(parameters_));
    out.line("{}\n#pragma unroll {}", before, extents_.size() == 1 ? elements_per_thread : 1);
    out.open("for (i64 k = first_x(); k < count; k += step_x())");
    out.line("i64 i0 = k;");
    for (std::size_t axis = extents_.size(); axis-- > 1;)
      out.line("const i64 i{} = peel(i0, n{});", axis, axis);
    out.line("{}", each);
    out.close();
    out.line("{}", after);
    out.close();
    std::vector<void*> addresses;
    for (auto& argument : arguments_) addresses.push_back(argument.data());
    launch(kernel_for(out.text()), "each", {blocks, 1, 1}, {threads_in_block, 1, 1},
           addresses.data());
  }

  cfamily::Expressions print{true, cfamily::Target::device};
  std::vector<Expr> values;

 private:
  void join_axes(const std::vector<const Tensor*>& arrays) {
    const Tensor& model = *arrays.front();
    for (const int axis : order_of(model)) {
      const std::int64_t extent = model.shape[axis];
      if (extent == 1) continue;
      std::vector<std::int64_t> strides;
      for (const Tensor* array : arrays) {
        const int own = axis - (model.rank() - array->rank());
        strides.push_back(own < 0 || array->shape[own] == 1 ? 0 : array->strides[own]);
      }
      const auto follows = [&](std::int64_t outer, std::int64_t inner) {
        return outer == inner * extent;
      };
      if (extents_.empty() || !std::ranges::equal(strides_.back(), strides, follows)) {
        extents_.push_back(1);
        strides_.emplace_back();
      }
      extents_.back() *= extent;
      strides_.back() = std::move(strides);
    }
  }

  std::int64_t count_;
  std::vector<std::int64_t> extents_;
  /// For each axis, of each array.
  std::vector<std::vector<std::int64_t>> strides_;
  std::vector<std::string> parameters_;
  std::vector<std::array<std::uint64_t, 2>> arguments_;
};

/// Each block leaves its result in an element of `totals`.
void reduce_into(const Array& totals, Prim prim, Sweep& sweep, const Expr& value) {
  const DType type = value.dtype();
  sweep.pass(format("{}* totals", cfamily::stored(type)), totals.data);
  sweep.run(totals.size(),
            format("{} total = {};\nconst auto combine = []({} a, {} b) { return {}; };", type,
                   sweep.print(Expr(*identity(prim, type))), type, type,
                   sweep.print.apply(prim, type, {"a", "b"})),
            format("total = combine(total, {});", sweep.print(value)),
            "total = Team::block().reduce(total, combine);\n"
            "if (threadIdx.x == 0) totals[blockIdx.x] = total;");
}

}  // namespace

std::vector<int> order_of(const Tensor& array) {
  std::vector<int> order(array.rank());
  std::iota(order.begin(), order.end(), 0);
  // An axis of one element, or a broadcast one, has no say and keeps its place.
  std::vector<int> ranked;
  const auto counts = [&](int axis) { return array.shape[axis] > 1 && array.strides[axis] != 0; };
  std::ranges::copy_if(order, std::back_inserter(ranked), counts);
  std::ranges::stable_sort(ranked, std::greater(),
                           [&](int axis) { return std::abs(array.strides[axis]); });
  auto next = ranked.begin();
  for (int& axis : order)
    if (counts(axis)) axis = *next++;
  return order;
}

void compute(const Array& target, const std::vector<Operand>& operands, const Formula& formula) {
  if (target.size() == 0) return;
  Sweep sweep(target, operands);
  const std::string value = sweep.print(formula(sweep.values).cast(target.dtype));
  const std::string element = sweep.element("y", target, 0);
  sweep.run(sweep.blocks(1 << 30), "", format("{} = {};", element, value), "");
}

Array reduce(Prim prim, const std::vector<Operand>& operands, const Formula& formula) {
  Sweep sweep(*operands.front().array, operands);
  const Expr value = formula(sweep.values);
  const unsigned blocks = sweep.blocks(8 * device().processors);
  Array total = empty(value.dtype(), {});
  const Array parts = blocks == 1 ? total : empty(value.dtype(), {blocks});
  reduce_into(parts, prim, sweep, value);
  if (blocks == 1) return total;
  Sweep last(parts, {parts});
  reduce_into(total, prim, last, last.values.front());
  return total;
}

}  // namespace triode::cuda::detail
