#include "machine.hpp"

#include <array>
#include <cstring>
#include <numeric>
#include <random>
#include <utility>

#include <triode/runtime.h>
#include <triode/analysis/safepoints.hpp>
#include <triode/ir/memory.hpp>
#include <triode/ir/pairwise.hpp>
#include <triode/support/interruption.hpp>

#include "audit.hpp"

namespace triode::interpreter {
namespace {

/// How an operation ended. An exit counts down as it leaves loops.
struct Flow {
  int levels = 0;
  bool leaves = false;
};

/// The memory that a container lies in. A view or a carried array must stay within it.
struct Storage {
  MemoryRange range{};
  std::uint64_t number = 0;  ///< Zero for the caller's.
};

struct Array : Tensor {
  Storage storage{};
};

class Machine {
 public:
  Machine(const Routines& routines, std::vector<Result>& results, std::optional<std::uint64_t> seed)
      : routines_(routines), results_(&results) {
    if (seed) shuffler_.emplace(*seed);
  }

  bool call(const Program& program, std::span<const Argument> arguments) {
    for (std::size_t k = 0; k < arguments.size(); ++k)
      if (const auto* symbol = std::get_if<Symbol>(&program.parameters[k]))
        symbols_[*symbol] = *static_cast<const std::int64_t*>(arguments[k].data);
    const EntryConditions entry(program);
    for (const auto& [symbol, parameter, axis, stride] : entry.actual)
      symbols_[symbol] = (stride ? arguments[parameter].strides : arguments[parameter].shape)[axis];
    if (std::ranges::any_of(entry.conditions, [&](const Sym& c) { return value(c) == 0; }))
      return false;
    for (std::size_t k = 0; k < arguments.size(); ++k)
      if (const auto* array = std::get_if<Container>(&program.parameters[k])) {
        Array& placed = place(*array, {{.data = arguments[k].data}});
        placed.storage.range = memory_of(placed);
      }
    program_ = &program;
    run(program.body);
    return true;
  }

  Flow operator()(const Tasklet& tasklet) {
    Scalar result = value(tasklet.value);
    void* target = address(tasklet.target);
    if (audit_.is_open()) audit_.write(cell(tasklet.target, target), tasklet, *where_);
    if (const auto sum = terms_.find(&tasklet); sum != terms_.end()) {
      sum->second.push_back(result);
      return {};
    }
    if (tasklet.reduction)
      result = evaluate(*tasklet.reduction, std::array{Scalar::load(result.dtype, target), result});
    result.store(target);
    return {};
  }

  Flow operator()(const Let& let) {
    symbols_[let.symbol] = value(let.value).integer;
    return {};
  }

  Flow operator()(const Check& check) {
    if (value(check.condition).integer != 0) return {};
    std::vector<std::string> texts;
    for (const Expr& shown : check.values) texts.push_back(to_string(value(shown)));
    throw Error(check.exception, {*where_, fill_message(check.message, texts)});
  }

  Flow operator()(const Call& call) {
    if (call.kind != Call::foreign || !call.attributes.contains("symbol"))
      fail(*where_, "the interpreter cannot run the library node '{}'", call.kind);
    std::vector<Tensor> tensors;
    for (const auto* side : {&call.inputs, &call.outputs})
      for (const Window& window : *side) tensors.push_back(operand(window));
    std::vector<triode_value> operands;
    for (const Tensor& tensor : tensors)
      operands.push_back({static_cast<int>(tensor.dtype), tensor.rank(), tensor.data,
                          tensor.shape.data(), tensor.strides.data(), nullptr, 0});
    const auto text = call.attributes.find("text");
    if (const triode_failure* failure = routines_.at(call.attributes.at("symbol"))(
            text == call.attributes.end() ? "" : text->second.c_str(),
            static_cast<int>(operands.size()), operands.data()))
      throw Error(failure->exception, {*where_, failure->message});
    return {};
  }

  Flow operator()(const Invoke& invoke) {
    if (triode_stack_is_low() != 0)
      throw Error(Check::limit, {*where_, "calls are nested too deeply for the stack"});
    const Span* const site = where_;
    std::vector<Result> returned = run(*program_->function(invoke.function), invoke.operands);
    where_ = site;
    std::erase_if(returned, [](const Result& result) { return result.kind < ResultKind::array; });
    for (std::size_t k = 0; k < invoke.results.size(); ++k) {
      const DType dtype = invoke.results[k].container.dtype();
      (*this)(Tasklet{invoke.results[k], returned.empty()
                                             ? Expr::number(0, dtype)
                                             : Expr(Scalar::load(dtype, returned[k].value.data))});
    }
    return {};
  }

  Flow operator()(const Nest& nest) {
    const std::vector<int> sums = pairwise_sums(nest);
    for (const int position : sums) terms_[nest.body.ops()[position].as<Tasklet>()];
    if (is_audited(nest)) audit_.enter(nest.kind);
    const Flow flow = iterate(nest, 0);
    if (is_audited(nest)) audit_.leave();
    for (const int position : sums) finish_sum(*nest.body.ops()[position].as<Tasklet>());
    return flow;
  }

  Flow operator()(const While& loop) {
    while (true) {
      offer_pause(loop.body, 0);
      if (const auto end = after_iteration(run(loop.body))) return *end;
    }
  }

  Flow operator()(const Branch& branch) {
    return run(value(branch.condition).integer != 0 ? branch.then : branch.otherwise);
  }

  Flow operator()(const Exit& exit) { return {exit.depth, exit.kind == Exit::Kind::break_}; }

  Flow operator()(const Carry& carry) {
    std::vector<Array> sources;
    for (const Carry::Move& move : carry.moves) sources.push_back(tensors_.at(move.source));
    for (std::size_t k = 0; k < sources.size(); ++k) place(carry.moves[k].target, sources[k]);
    return {};
  }

  Flow operator()(const Return& results) {
    for (const Return::Item& item : results.items) {
      Result& result = results_->emplace_back(Result{item.kind, item.length});
      if (item.array) result.value = whole(*item.array);
      if (item.scalar) result.value = Tensor::of(value(*item.scalar));
    }
    return {Effects::returns, true};
  }

 private:
  std::int64_t value(const Sym& integer) const { return integer.evaluate(lookup_); }

  Scalar value(const Expr& expr) {
    if (const Sym* symbolic = expr.symbolic()) return {expr.dtype(), value(*symbolic)};
    if (const Memlet* element = expr.load()) return load(*element);
    if (expr.kind() == Expr::Kind::constant) return *expr.constant();
    if (expr.is(Prim::cast)) return value(expr.operand(0)).cast(expr.dtype());
    if (const ScalarFunction* function = expr.function()) {
      std::vector<Scalar> all;
      for (const Expr& operand : expr.operands()) all.push_back(value(operand));
      return function->evaluate(all).cast(expr.dtype());
    }
    std::array<Scalar, 3> operands;
    const std::size_t count = expr.operands().size();
    for (std::size_t k = 0; k < count; ++k) operands.at(k) = value(expr.operand(k));
    return evaluate(expr.prim(), {operands.data(), count}, expr.maths());
  }

  void finish_sum(const Tasklet& sum) {
    const std::vector<Scalar> terms = std::move(terms_.extract(&sum).mapped());
    if (terms.empty()) return;
    const auto add = [](const Scalar& a, const Scalar& b) {
      return evaluate(Prim::add, std::array{a, b});
    };
    const DType dtype = sum.value.dtype();
    void* total = address(sum.target);
    add(Scalar::load(dtype, total), sum_pairwise<Scalar>(terms, pairwise_lanes(dtype), add))
        .store(total);
  }

  Scalar load(const Memlet& element) {
    const void* source = address(element);
    if (audit_.is_open()) audit_.read(cell(element, source), element, *where_);
    return Scalar::load(element.container.dtype(), source);
  }

  const Tensor& whole(const Container& container) const {
    const Array& array = tensors_.at(container);
    const auto [begin, end] = memory_of(array);
    if (array.size() > 0 && (begin < array.storage.range.begin || end > array.storage.range.end))
      fail(*where_, "'{}' lies outside its storage, or has none", container);
    return array;
  }

  Audit::Cell cell(const Memlet& element, const void* address) const {
    return {tensors_.at(element.container).storage.number, address};
  }

  void* address(const Memlet& element) const {
    const Array& tensor = tensors_.at(element.container);
    if (tensor.data == nullptr) fail(*where_, "'{}' has not been given storage", element.container);
    std::int64_t offset = 0;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
      const std::int64_t subscript = value(element.index[axis]);
      if (subscript < 0 || subscript >= tensor.shape[axis])
        fail(*where_, "'{}' is out of bounds: axis {} has size {}, and the index is {}", element,
             axis, tensor.shape[axis], subscript);
      offset += subscript * tensor.strides[axis];
    }
    void* found = tensor.as<char>() + offset * size_of(tensor.dtype);
    if (!tensor.storage.range.holds(found, size_of(tensor.dtype)))
      fail(*where_, "'{}' lies outside the storage of '{}'", element, element.container);
    return found;
  }

  /// Its first and last elements are checked against the bounds.
  Tensor operand(const Window& window) const {
    const auto strides = window.strides();
    if (!strides) fail(*where_, "a routine needs evenly spaced operands");
    Tensor tensor{.dtype = window.memlet.container.dtype()};
    Index last;
    for (const Sym& extent : window.shape()) {
      tensor.shape.push_back(std::max<std::int64_t>(value(extent), 0));
      last.push_back(extent - 1);
    }
    for (const Sym& stride : *strides) tensor.strides.push_back(value(stride));
    if (tensor.size() == 0) return tensor;
    address(window.at(last));
    tensor.data = address(window.at(Index(last.size())));
    return tensor;
  }

  /// Lays the container out on the memory of `on`.
  Array& place(const Container& container, const Array& on) {
    Array tensor{{.dtype = container.dtype(), .data = on.data, .owner = on.owner}, on.storage};
    for (const Sym& extent : container.shape()) tensor.shape.push_back(value(extent));
    for (const Sym& stride : container.strides()) tensor.strides.push_back(value(stride));
    return tensors_.insert_or_assign(container, std::move(tensor)).first->second;
  }

  void create(const Container& local) {
    const std::int64_t width = size_of(local.dtype());
    if (local.base()) {
      Array& view = place(local, tensors_.at(*local.base()));
      view.data = view.as<char>() + value(local.offset()) * width;
      return;
    }
    Array& tensor = place(local, {});
    if (local.role() == Container::Role::carried) return;
    std::vector<std::int64_t> shape = tensor.shape;
    for (std::int64_t& extent : shape) extent = std::max<std::int64_t>(extent, 0);
    try {
      const Tensor storage = Tensor::zeros(local.dtype(), shape);
      std::memset(storage.data, filling(local.dtype()), storage.size() * width);
      tensor.data = storage.data;
      tensor.owner = storage.owner;
      tensor.storage = {memory_of(storage), ++allocations_};
    } catch (const std::bad_alloc&) {
      throw Error("MemoryError", {*where_, format("there is no memory for '{}'", local)});
    }
  }

  /// The two orders fill fresh memory differently, so they disagree wherever it is read.
  int filling(DType dtype) const {
    if (dtype == DType::b8) return shuffler_ ? 0 : 1;
    return shuffler_ ? 0xff : 0x7b;
  }

  bool is_audited(const Nest& nest) const {
    return shuffler_ && nest.kind != Nest::Kind::loop && nest.schedule == Audit::schedule;
  }

  void offer_pause(const Region& body, std::size_t level) {
    if (__atomic_load_n(interrupt_, __ATOMIC_RELAXED) != TRIODE_PAUSE) return;
    if (!safepoints_) safepoints_.emplace(*program_, Aliases(*program_));
    if (safepoints_->start(body, level)) triode_pause();
  }

  Flow run(const Region& region) {
    // Verifying a step is part of compiling.
    if (++regions_run_ % 1024 == 0) interruption_point();
    if ((__atomic_load_n(interrupt_, __ATOMIC_RELAXED) & ~TRIODE_PAUSE) != 0)
      throw Error("KeyboardInterrupt", {{}, "the call was interrupted"});
    Flow flow;
    auto next = region.locals().begin();
    for (auto op = region.ops().begin(); op != region.ops().end() && flow.levels == 0; ++op) {
      where_ = &op->span();
      for (; next != region.locals().end() && op->effects().touches(*next); ++next) create(*next);
      flow = std::visit(*this, op->what());
    }
    for (const Container& local : region.locals()) tensors_.erase(local);
    return flow;
  }

  /// Its symbols, containers and sums are its own, even if it has called itself.
  std::vector<Result> run(const Program& function, const std::vector<Invoke::Operand>& operands) {
    std::map<Symbol, std::int64_t> symbols;
    std::map<Container, Array> given;
    for (std::size_t k = 0; k < operands.size(); ++k) {
      const auto& [scalar, array, is_written] = operands[k];
      if (const auto* symbol = std::get_if<Symbol>(&function.parameters[k])) {
        symbols[*symbol] = value(*scalar).integer;
        continue;
      }
      Array& data = given[std::get<Container>(function.parameters[k])];
      data = array ? tensors_.at(*array) : Array{Tensor::of(value(*scalar))};
      if (!array) data.storage = {memory_of(data), ++allocations_};
    }
    std::vector<Result> returned;
    auto caller = std::tuple(std::exchange(symbols_, symbols), std::exchange(tensors_, {}),
                             std::exchange(terms_, {}), std::exchange(results_, &returned));
    for (const auto& [parameter, data] : given) place(parameter, data);
    run(function.body);
    std::tie(symbols_, tensors_, terms_, results_) = std::move(caller);
    return returned;
  }

  /// How the loop ends, or nothing if it goes on.
  static std::optional<Flow> after_iteration(Flow flow) {
    if (flow.levels == 0 || (flow.levels == 1 && !flow.leaves)) return std::nullopt;
    return Flow{flow.levels - 1, flow.leaves};
  }

  Flow iterate(const Nest& nest, std::size_t level) {
    if (level == nest.dims.size()) {
      if (is_audited(nest)) audit_.next_iteration();
      return run(nest.body);
    }
    const Dim& dim = nest.dims[level];
    const std::int64_t begin = value(dim.begin);
    const std::int64_t count = std::max<std::int64_t>(value(dim.end) - begin, 0);
    std::vector<std::int64_t> order;
    if (shuffler_ && nest.kind == Nest::Kind::map) {
      order.resize(count);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::shuffle(order, *shuffler_);
    }
    for (std::int64_t k = 0; k < count; ++k) {
      offer_pause(nest.body, level);
      symbols_[dim.index] = begin + (order.empty() ? k : order[k]);
      if (const auto end = after_iteration(iterate(nest, level + 1))) return *end;
    }
    return {};
  }

  const Routines& routines_;
  std::vector<Result>* results_;
  std::map<Symbol, std::int64_t> symbols_;
  std::map<Container, Array> tensors_;
  std::function<std::int64_t(const Symbol&)> lookup_ = [this](auto& s) { return symbols_.at(s); };
  std::optional<std::mt19937_64> shuffler_;
  const Span* where_ = nullptr;
  const int* interrupt_ = triode_interrupt();
  const Program* program_ = nullptr;
  std::optional<Safepoints> safepoints_;
  std::uint64_t regions_run_ = 0;
  Audit audit_;
  std::uint64_t allocations_ = 0;
  /// The terms so far of each pairwise sum that is under way.
  std::map<const Tasklet*, std::vector<Scalar>> terms_;
};

}  // namespace

bool run(const Program& program, const Routines& routines, std::span<const Argument> arguments,
         std::vector<Result>& results, std::optional<std::uint64_t> seed) {
  return Machine(routines, results, seed).call(program, arguments);
}

}  // namespace triode::interpreter
