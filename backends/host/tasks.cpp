// Nests that threads share. Each becomes a task: a function over part of its range, whose operands
// are the fields of a structure. The runtime cuts the range, so a nest costs the host compiler one
// function and no template, and tasks can be compiled apart from each other.

#include <utility>

#include <triode/analysis/cost.hpp>
#include <triode/analysis/machine.hpp>
#include <triode/ir/labels.hpp>
#include <triode/ir/pairwise.hpp>

#include <triode/host/emitter.hpp>

namespace triode::host {
namespace {

/// As work(), but a vector does more additions at once the narrower its numbers are.
Expr effort_of(const Op& op) {
  int widest = 1;
  each_element(op.as<Nest>()->body, [&](const Memlet& element) {
    if (element.container.rank() > 0) widest = std::max(widest, size_of(element.container.dtype()));
  });
  if (widest >= 8 || Schedule(op).vector == 0) return work(op);
  return work(op) * Expr::number(widest / 8.0, DType::f64);
}

}  // namespace

Emitter::Task Emitter::outline(const Op& op, std::size_t split, const Accumulators& accumulators) {
  Signature given = signature(op.effects(), &accumulators);
  Task task{print_.names.fresh(
                format("{}_{}{}", Label(op.label()).name, op.as<Nest>()->kind, tasks_.size() + 1)),
            print_.names.fresh("operands"),
            {}};
  for (const auto& [target, prim] : accumulators) {
    const std::string& parts =
        task.parts.emplace_back(print_.names.fresh(target.name() + "_parts"));
    out_.line("{} {}[most_chunks];", target.dtype(), parts);
    given.parameters.push_back(format("{}* {}", target.dtype(), parts));
    given.arguments.push_back(parts);
  }
  const std::string type = print_.names.fresh(task.name + "_operands");
  out_.line("const {} {}{{}};", type, task.operands, join(given.arguments));

  const Names::Scope scope(print_.names);
  Nest part = *op.as<Nest>();
  std::vector<std::string> range;
  for (Dim& dim : std::span(part.dims).first(split)) {
    dim = {dim.index, Symbol(dim.index.name() + "_begin"), Symbol(dim.index.name() + "_end")};
    for (const Sym& bound : {dim.begin, dim.end})
      range.push_back("i64 " + print_.names.define(*bound.symbols().begin()));
  }
  const std::string chunk = print_.names.fresh("chunk");
  if (!accumulators.empty()) range.push_back("i64 " + chunk);
  range.resize(4, "i64");
  const std::string head =
      format("void {}(const {}* __restrict {}, {})", task.name, type, task.operands, join(range));
  functions_ += format("struct {} { {}; };\n[[gnu::visibility(\"hidden\")]] {};\n\n", type,
                       join(given.parameters, "; "), head);

  cfamily::Writer caller = std::exchange(out_, {});
  in_parallel_ = true;
  const bool caller_polled = std::exchange(polled_, false);
  out_.locate(op.span());
  out_.open("[[gnu::noipa]] {}", head);
  out_.line("const auto [{}] = *{};", join(given.arguments), task.operands);
  for (const auto& [target, prim] : accumulators)
    out_.line("{} {} = {};", target.dtype(), print_.names(target),
              print_(neutral(prim, target.dtype())));
  // The range of a pairwise reduce counts the points of all its dimensions.
  const Accumulators* in_lanes = Schedule(op).vector != 0 ? &accumulators : nullptr;
  tree_of(part) ? pairwise_loops(*op.as<Nest>(), part.dims[0].begin, part.dims[0].end, in_lanes)
                : loops(part, 0, in_lanes);
  auto parts = task.parts.begin();
  for (const auto& [target, prim] : accumulators)
    out_.line("{}[{}] = {};", *parts++, chunk, print_.names(target));
  out_.close("\n");
  in_parallel_ = false;
  polled_ = caller_polled;
  tasks_.push_back(std::exchange(out_, std::move(caller)).text());
  return task;
}

void Emitter::parallel_map(const Op& op) {
  const Nest& nest = *op.as<Nest>();
  const Schedule schedule(op);
  const auto split = static_cast<std::size_t>(std::min(schedule.threads, divisible_dims(op)));
  out_.open("");
  const Task task = outline(op, split, {});
  std::vector<std::string> ranges;
  for (std::size_t k = 0; k < split; ++k) {
    const bool vector = schedule.vector != 0 && k + 1 == nest.dims.size() && is_straight(nest.body);
    ranges.push_back(format("{}, {}", print_.list({nest.dims[k].begin, nest.dims[k].end}),
                            vector ? machine().vector_points : 1));
  }
  out_.line("parallel(Task({}), &{}, {}, {}, {});", task.name, task.operands, print_(effort_of(op)),
            schedule.dynamic == 0 ? "true" : "false", join(ranges));
  out_.close();
}

void Emitter::parallel_reduce(const Op& op, const Accumulators& accumulators) {
  const Nest& nest = *op.as<Nest>();
  const Dim& dim = nest.dims.front();
  const std::optional<DType> tree = tree_of(nest);
  const Schedule schedule(op);
  out_.open("");
  const Task task = outline(op, 1, accumulators);
  const std::string count = print_.names.fresh("count");
  const std::string chunk = print_.names.fresh("chunk");
  out_.line("const i64 {} = in_chunks(Task({}), &{}, {}, {}, {}, {}, {});", count, task.name,
            task.operands, print_(effort_of(op)), schedule.dynamic == 0 ? "true" : "false",
            tree ? print_.list({0, points_of(nest)}) : print_.list({dim.begin, dim.end}),
            tree ? Schedule::most_chunks : std::clamp(schedule.chunks, 1, Schedule::most_chunks),
            tree ? pairwise_lanes(*tree) : 0);
  auto next = task.parts.begin();
  for (const auto& [target, prim] : accumulators) {
    const std::string& name = print_.names(target);
    const std::string& parts = *next++;
    if (tree && prim == Prim::add && is_inexact(target.dtype())) {
      out_.line("{} = {} + pairwise::balanced({}, {});", name, name, parts, count);
      continue;
    }
    out_.line("for (i64 {} = 0; {} < {}; ++{}) {} = {};", chunk, chunk, count, chunk, name,
              print_.apply(prim, target.dtype(), {name, format("{}[{}]", parts, chunk)}));
  }
  out_.close();
}

}  // namespace triode::host
