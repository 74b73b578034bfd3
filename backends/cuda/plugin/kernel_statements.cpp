// Temporaries, assignments and failures within a kernel.

#include <triode/analysis/box.hpp>

#include "../prelude/context.h"
#include "kernel_emitter.hpp"

namespace triode::cuda {
namespace {

using cfamily::stored;

/// A thread's array of this size stays in registers if its subscripts are constants.
constexpr std::int64_t private_bytes = 1024;

bool is_written_by_team(const Container& local, const Region& owner) {
  return holds(owner, [&](const Op& op) {
    return Schedule(op).kind == Schedule::Kind::threads && op.effects().writes.contains(local);
  });
}

}  // namespace

void KernelEmitter::declare(const Container& local, const Region& owner, const Span& span) {
  if (local.role() == Container::Role::carried)
    fail(span, "a kernel cannot hold the carried array '{}'", local);
  const std::string name = print_.names.define(local);
  const DType type = stored(local.dtype());
  const bool viewed = owner.exposes(local);
  const bool common = in_step_ && (local.rank() > 0 || viewed) &&
                      (is_shared(local) || is_written_by_team(local, owner));
  const std::int64_t size = product(local.shape()).constant().value_or(-1);
  // The last point's threads may still be using it.
  common ? note({}, FlatSet<Container>({local})) : void(private_.insert(local));

  if (local.rank() == 0 && !viewed) {
    print_.variables[local] = name;
    return out_.line("{} {}{};", type, name, "{}");
  }
  const char* alignment = viewed ? "__align__(16) " : "";
  if (common && is_shared(local) && !is_grid_) {
    if (size < 0) fail(span, "'{}' lies in shared memory, so its size must be a constant", local);
    has_shared_ = true;
    return out_.line("__shared__ {}{} {}[{}];", alignment, type, name,
                     std::max<std::int64_t>(size, 1));
  }
  if (!common && size >= 0 && size <= private_bytes / size_of(type))
    return out_.line("{}{} {}[{}];", alignment, type, name, std::max<std::int64_t>(size, 1));

  Sym elements = 1;
  for (const Sym& extent : local.shape()) {
    const std::optional<Sym> most = largest(extent, scope_);
    if (!most || !outside_.includes(most->symbols()))
      fail(span, "the size of '{}' must be known before its kernel starts", local);
    elements = elements * max(*most, 0);
  }
  // Rounded up, so that each part is aligned for a view of any type.
  if (viewed) elements = 16 * ceil_div(elements, 16);
  const std::string slab = format("triode_slab{}", kernel_.slabs.size());
  kernel_.slabs.push_back({local, elements, common});
  slab_parameters_.push_back(format("{}* {}", type, slab));
  if (!common && !viewed) return out_.line("const Interleaved<{}> {}{{}};", type, name, slab);
  const std::string in_slab =
      format("{} + {} * {}", slab, common ? "team.number()" : "thread_number()",
             print_(elements, Precedence::unary));
  if (!common || is_grid_) return out_.line("{}* const {} = {};", type, name, in_slab);
  const Sym bytes = 16 * ceil_div(elements, 16 / size_of(type));
  out_.line("{}* const {} = {} ? {} : in_shared<{}>(triode_shared, {});", type, name, slab, in_slab,
            type, print_.list({kernel_.shared_bytes, bytes}));
  kernel_.shared_bytes = kernel_.shared_bytes + bytes;
}

std::string KernelEmitter::combiner(Prim prim, DType dtype) const {
  return format("[]({} a, {} b) { return {}; }", dtype, dtype,
                print_.apply(prim, dtype, {"a", "b"}));
}

std::string KernelEmitter::identity_of(const Reductions::Total& total) const {
  return print_(neutral(total.prim, total.element.container.dtype()));
}

/// That of the innermost nest that keeps one.
const KernelEmitter::Total* KernelEmitter::part_of(const Memlet& element) const {
  const auto total = std::ranges::find(totals_.rbegin(), totals_.rend(), element, &Total::element);
  return total == totals_.rend() ? nullptr : &*total;
}

/// `value` needs no parentheses.
void KernelEmitter::update(const Memlet& target, Prim prim, const std::string& value) {
  const DType dtype = target.container.dtype();
  const Total* total = part_of(target);
  const bool partial = total != nullptr;
  const bool own = is_private(target.container);
  const std::string guard = in_step_ && (partial || !own) ? "if (team.leads()) " : "";
  const std::string element = partial ? total->variable : print_(target);
  if (partial || own || !atomic_.contains(target.container.root())) {
    const std::string old = dtype == DType::b8 ? format("bool({})", element) : element;
    out_.line("{}{} = {};", guard, element, print_.apply(prim, dtype, {old, value}));
  } else if (const auto tally = tallies_.find(target.container); tally != tallies_.end()) {
    out_.line("{}.add({}, {});", tally->second, print_(target.container.address(target.index)),
              value);
  } else if (prim == Prim::add) {
    out_.line("{}atomic_add<{}>({}, {});", guard, dtype, element, value);
  } else {
    out_.line("{}atomically<{}>({}, {}, {});", guard, stored(dtype), element, value,
              combiner(prim, dtype));
  }
}

void KernelEmitter::tasklet(const Tasklet& tasklet) {
  if (const auto adder = adders_.find(tasklet.target.container); adder != adders_.end())
    return out_.line("{};", adder->second(print_(tasklet.value)));
  if (tasklet.reduction)
    return update(tasklet.target, *tasklet.reduction, print_(tasklet.value, Precedence::unary));
  out_.line("{}{} = {};",
            in_step_ && !is_private(tasklet.target.container) ? "if (team.leads()) " : "",
            print_(tasklet.target), print_(tasklet.value));
}

void KernelEmitter::raise(std::string_view exception, std::string_view message, const Span& span,
                          const std::vector<Expr>& values) {
  Failure failure{std::string(exception), std::string(message), span, {}};
  std::string arguments;
  for (const Expr& value : values) {
    if (failure.values.size() == triode_gpu_most_values) break;
    failure.values.push_back(value.dtype());
    arguments += format(", {}({})", value.dtype(), print_(value));
  }
  out_.line("report(context, {}{});", failures_.size(), arguments);
  out_.line("{}", give_up_);
  failures_.push_back(std::move(failure));
}

void KernelEmitter::foreign(const Call&, const Span& span) {
  fail(span, "a kernel cannot call a library or foreign code");
}

void KernelEmitter::carry(const Carry&) { fail(span_, "a kernel cannot hand on an array"); }
void KernelEmitter::results(const Return&) { fail(span_, "a kernel cannot end the program"); }

}  // namespace triode::cuda
