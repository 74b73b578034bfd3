// A kernel's parameters, how its points are dealt out, and its reductions over the grid.

#include "kernel_emitter.hpp"

#include <triode/analysis/box.hpp>
#include <triode/analysis/machine.hpp>
#include <triode/host/emitter.hpp>

namespace triode::cuda {
namespace {

using cfamily::stored;

/// A team that has the device to itself.
constexpr int lone_team_size = 512;
/// What an extent counts as if it is not a constant.
constexpr int unknown_size = 1024;

/// What the prelude or CUDA's headers define, beyond the C++ printer's own list.
constexpr std::array reserved{
    "atomic_add", "atomically",    "blockDim",  "blockIdx", "context", "Context",  "EOF",
    "errno",      "first_x",       "first_y",   "first_z",  "Grid",    "gridDim",  "has_failed",
    "INFINITY",   "Interleaved",   "ix",        "M_E",      "M_PI",    "NAN",      "NULL",
    "origin_x",   "origin_y",      "origin_z",  "pairwise", "Pending", "fold",     "peel",
    "report",     "step_x",        "step_y",    "step_z",   "team",    "Team",     "in_shared",
    "Batch",      "thread_number", "threadIdx", "totals",   "Totals",  "warpSize", "Tally"};

/// The last dimensions, as many as have ranges that do not depend on each other.
std::size_t rectangular_tail(std::span<const Dim> dims) {
  std::size_t count = 1;
  for (; count < dims.size(); ++count) {
    const Symbol& index = dims[dims.size() - count - 1].index;
    if (std::ranges::any_of(dims.last(count), [&](const Dim& d) { return d.range_uses(index); }))
      break;
  }
  return count;
}

Sym points_of(std::span<const Dim> dims) {
  if (dims.size() == 1) return dims.front().extent();
  Sym points = 1;
  for (const Dim& dim : dims) points = points * max(dim.extent(), 0);
  return points;
}

}  // namespace

KernelEmitter::KernelEmitter(const Program& program, const Aliases& aliases,
                             std::vector<Failure>& failures, bool guarded)
    : Statements(program, aliases, cfamily::Target::device),
      failures_(failures),
      guarded_(guarded) {
  for (const char* word : reserved) print_.names.fresh(word);
}

/// A team's threads see each other's writes, so what they both read and write is not `restrict`.
std::vector<std::string> KernelEmitter::parameters(const Op& op) {
  const Effects& effects = op.effects();
  std::vector<std::string> list;
  outside_ = effects.symbols;
  for (const Symbol& symbol : effects.symbols) {
    kernel_.symbols.push_back(symbol);
    list.push_back("i64 " + print_.names.define(symbol));
  }
  FlatSet<Container> used;
  for (const Access& access : footprint(op)) used.insert(access.container());
  for (const Container& container : used) {
    kernel_.containers.push_back(container);
    const std::string name = print_.names.define(container);
    const bool written = effects.writes.contains(container);
    if (is_on_device(container)) {
      const bool sole = !is_aliased(container, effects) &&
                        !(written && in_step_ && effects.reads.contains(container)) &&
                        !atomic_.contains(container.root());
      list.push_back(format("{}{}* {}{}", written ? "" : "const ", stored(container.dtype()),
                            sole ? "__restrict " : "", name));
      continue;
    }
    if (container.rank() > 0 || written || effects.exposed.contains(container))
      fail(span_, "this kernel uses '{}', which does not lie on the device", container);
    print_.variables[container] = name;
    private_.insert(container.root());
    list.push_back(format("{} {}", stored(container.dtype()), name));
  }
  return list;
}

std::optional<Sym> KernelEmitter::share_size(std::span<const Dim> dims) const {
  std::vector<Dim> around = scope_;
  const std::size_t tail = rectangular_tail(dims);
  around.insert(around.end(), dims.begin(), dims.end() - tail);
  std::vector<Dim> bounded;
  for (const Dim& dim : dims.last(tail)) {
    // A tile ends at the least of several bounds, and any of them will do.
    const Atom* atom = dim.end.atom();
    std::vector<Sym> ends{dim.end};
    if (atom && atom->kind() == Atom::Kind::min)
      ends.insert(ends.end(), atom->operands().begin(), atom->operands().end());
    std::optional<Sym> best;
    for (const Sym& end : ends)
      if (const auto most = largest(end - dim.begin, around);
          most && outside_.includes(most->symbols()))
        best = best ? min(*best, *most) : *most;
    if (!best) return std::nullopt;
    bounded.push_back({dim.index, 0, *best});
  }
  return points_of(bounded);
}

int KernelEmitter::open_share(std::span<const Dim> dims, const Share& share) {
  const std::span<const Dim> tail = dims.last(rectangular_tail(dims));
  for (const Dim& dim : dims.first(dims.size() - tail.size())) open_for(dim);
  scope_.insert(scope_.end(), dims.begin(), dims.end());
  const auto from = [&](const Dim& dim, const std::string& offset) {
    return dim.begin == 0 ? offset : format("{} + {}", print_(dim.begin, Precedence::sum), offset);
  };
  const auto open = [&](const std::string& i, const std::string& begin, const Sym& end) {
    const std::string test = format("{} < {}", i, print_(end, Precedence::sum));
    if (kernel_.is_covered) return out_.open("if (const i64 {} = {}; {})", i, begin, test);
    // Unrolling it would start with a division, which costs more than most threads' whole work.
    out_.line("#pragma unroll 1");
    out_.open("for (i64 {} = {}; {}; {} += {})", i, begin, test, i, share.step);
  };
  if (tail.size() == 1) {
    const std::string begin = from(tail.front(), share.first);
    open(print_.names.define(tail.front().index), begin, tail.front().end);
  } else {
    const std::string point = print_.names.fresh("point");
    const std::string rest = print_.names.fresh("rest");
    open(point, share.first, points_of(tail));
    out_.line("i64 {} = {};", rest, point);
    for (auto dim = tail.rbegin(); dim != tail.rend(); ++dim) {
      const bool slowest = dim + 1 == tail.rend();
      const std::string offset =
          slowest ? rest : format("peel({}, {})", rest, print_(dim->extent()));
      out_.line("const i64 {} = {};", print_.names.define(dim->index), from(*dim, offset));
    }
  }
  return static_cast<int>(dims.size() - tail.size()) + 1;
}

void KernelEmitter::close_share(std::size_t dims, int blocks) {
  scope_.erase(scope_.end() - dims, scope_.end());
  for (int k = 0; k < blocks; ++k) out_.close();
}

void KernelEmitter::declare_early(const EarlyLoads& early, const std::string& slot) {
  for (const EarlyLoads::Load& load : early.loads) {
    const std::string name = print_.names.define(load.value);
    print_.variables[load.value] = early.batch > 1 ? format("{}[{}]", name, slot) : name;
    out_.line("{} {}{};", stored(load.value.dtype()), name,
              early.batch > 1 ? format("[{}]", early.batch) : "");
  }
}

void KernelEmitter::load_early(const EarlyLoads& early) {
  for (const EarlyLoads::Load& load : early.loads)
    out_.line("{}{} = {};",
              load.condition == 1 ? "" : format("if ({}) ", print_.condition(load.condition)),
              print_(Memlet{load.value}), print_(load.element));
}

int KernelEmitter::run_share(std::span<const Dim> dims, const Region& body, const Share& share) {
  const Dim& last = dims.back();
  EarlyLoads early = early_loads(body, last.index, private_, aliases_);
  if (early.batch == 1 || rectangular_tail(dims) > 1) {
    early.batch = 1;
    const int blocks = open_share(dims, share);
    declare_early(early, "");
    load_early(early);
    region(early.body);
    close_share(dims.size(), blocks);
    return 1;
  }
  std::vector<Dim> batches(dims.begin(), dims.end());
  const Symbol start = batches.back().index = Symbol(last.index.name() + "0");
  const int blocks = open_share(batches, {share.first, format("{} * {}", early.batch, share.step)});
  const std::string slot = print_.names.fresh("slot");
  const std::string batch = print_.names.fresh("batch");
  out_.line("const Batch {}({}, {}, {});", batch, print_.names(start), print_(last.end),
            share.step);
  const auto each_point = [&](const auto& print) {
    const Names::Scope scope(print_.names);
    out_.line("#pragma unroll");
    out_.open("for (int {} = 0; {} < {}; ++{})", slot, slot, early.batch, slot);
    out_.open("if ({}.has({}))", batch, slot);
    out_.line("const i64 {} = {}[{}];", print_.names.define(last.index), batch, slot);
    print();
    close_share(0, 2);
  };
  declare_early(early, slot);
  if (!early.loads.empty()) each_point([&] { load_early(early); });
  each_point([&] { region(early.body); });
  close_share(dims.size(), blocks);
  return early.batch;
}

void KernelEmitter::in_order(const Nest& nest) {
  kernel_.shape = "blocks";
  kernel_.sizes = {1, 1};
  sequential(nest);
}

/// The last dimension goes along x, so that neighbouring threads touch neighbouring elements.
///
/// A loop over a thread's points would cost it many registers. So it has one only if the grid must
/// be bounded, for totals or for temporaries, or if the host cannot tell how many points there are.
void KernelEmitter::by_threads(const Op& op) {
  const Nest& nest = *op.as<Nest>();
  const std::span<const Dim> dims = nest.dims;
  const std::size_t axes = std::min<std::size_t>(dims.size(), 3);
  const auto along = [&](std::size_t axis) {
    return axis == 2 ? dims.first(dims.size() - 2) : dims.subspan(dims.size() - 1 - axis, 1);
  };
  kernel_.shape = "threads";
  kernel_.sizes = {1, 1, 1, 1};
  kernel_.is_covered = !kernel_.reduces && !kernel_.tallies && !has_local_arrays(op);
  for (std::size_t axis = axes; axis-- > 0;) {
    const std::optional<Sym> size = share_size(along(axis));
    kernel_.sizes[axis] = size.value_or(unknown_size);
    kernel_.is_covered = kernel_.is_covered && size;
    scope_.insert(scope_.end(), along(axis).begin(), along(axis).end());
  }
  scope_.clear();
  const auto share = [&](std::size_t axis) {
    const char name = "xyz"[axis];
    return Share{
        (kernel_.is_covered ? format("origin_{} + ", name) : "") + format("first_{}()", name),
        format("step_{}()", name)};
  };
  int blocks = 0;
  for (std::size_t axis = axes; axis-- > 1;) blocks += open_share(along(axis), share(axis));
  kernel_.sizes[3] = run_share(along(0), nest.body, share(0));
  close_share(dims.size() - 1, blocks);
}

void KernelEmitter::by_leaves(const Op& op) {
  kernel_.shape = "leaves";
  kernel_.sizes = {host::points_of(*op.as<Nest>())};
  share_tree(op, "first_x()", "step_x()", "");
}

void KernelEmitter::by_teams(const Nest& nest, const Schedule& schedule) {
  const Sym points = share_size(nest.dims).value_or(unknown_size);
  out_.line(is_grid_ ? "const Grid team(context);" : "const Team team;");
  const int blocks = open_share(nest.dims, {"team.number()", "team.count()"});
  region(nest.body);
  close_share(nest.dims.size(), blocks);
  if (is_grid_) {
    kernel_.shape = "grid";
    kernel_.sizes = {points, length_};
  } else if (schedule.team_size > 0 || has_shared_) {
    kernel_.shape = "blocks";
    kernel_.sizes = {points, schedule.team_size > 0 ? schedule.team_size : machine().block_threads};
  } else {
    kernel_.shape = "teams";
    kernel_.sizes = {points, length_, lanes_,
                     points == 1 ? lone_team_size : machine().block_threads};
  }
}

void KernelEmitter::open_totals(const Reductions& reductions) {
  for (const Reductions::Total& total : reductions.totals) {
    const Container& target = total.element.container;
    totals_.push_back({total, print_.names.fresh(target.name() + "_part")});
    out_.line("{} {} = {};", target.dtype(), totals_.back().variable, identity_of(total));
  }
}

void KernelEmitter::open_tally(const Container& totals) {
  const std::string bins = print_.names.fresh(totals.name() + "_bins");
  const std::string& tally = tallies_[totals] = print_.names.fresh(totals.name() + "_tally");
  out_.line("__shared__ {} {}[Tally<{}>::capacity];", totals.dtype(), bins, totals.dtype());
  out_.line("const Tally<{}> {}({}, {}, {});", totals.dtype(), tally, print_.names(totals),
            print_(product(totals.shape())), bins);
}

void KernelEmitter::close_grid_totals() {
  const std::vector<Total> totals = std::exchange(totals_, {});
  const auto combine = [&](const Total& total) {
    return combiner(total.prim, total.element.container.dtype());
  };
  in_step_ = false;
  out_.line("const Totals totals(context);");
  for (const Total& total : totals)
    out_.line("totals.offer({}, {}, {});", &total - totals.data(), total.variable, combine(total));
  out_.line("if (!totals.is_last()) return;");
  for (const Total& total : totals) {
    out_.line("{} = totals.collect({}, {}({}), {});", total.variable, &total - totals.data(),
              total.element.container.dtype(), identity_of(total), combine(total));
    out_.open(
        "if (totals.leads(){})",
        total.touched == 1 ? "" : " && " + print_(Expr::condition(total.touched), Precedence::all));
    update(total.element, total.prim, total.variable);
    out_.close();
  }
}

Kernel KernelEmitter::emit(const Op& op, const std::string& name) && {
  const Nest& nest = *op.as<Nest>();
  const Schedule schedule(op);
  const std::optional<Reductions> reductions = reductions_of(op, program_, aliases_);
  const bool has_tree = !totals_with_tree(nest, program_).empty();
  const bool alone =
      !reductions ||
      (schedule.kind == Schedule::Kind::points ? points_of(nest.dims) == 1 : has_tree);
  span_ = op.span();
  in_step_ = !alone && schedule.kind != Schedule::Kind::points;
  is_grid_ = in_step_ && schedule.kind == Schedule::Kind::grid;
  if (is_grid_ && op.effects().raises)
    fail(span_, "a kernel with the schedule gpu_grid cannot hold a check");
  // A grid is one team, which takes the points one after another.
  if (!alone && !is_grid_) atomic_ = reductions->atomic;
  kernel_.reduces = !alone && !is_grid_ && !reductions->totals.empty();
  const std::optional<Container> tallied =
      alone || in_step_ || has_tree ? std::nullopt : tallied_by(op, atomic_, aliases_);
  kernel_.tallies = tallied.has_value();
  kernel_.uses_context = guarded_ || kernel_.reduces || is_grid_;
  std::vector<std::string> list = parameters(op);

  out_.open("");
  if (guarded_)
    out_.line("if ({}) return;",
              in_step_ || kernel_.reduces || tallied ? "has_failed(context)" : "context->failed");
  if (kernel_.reduces) open_totals(*reductions);
  if (tallied) open_tally(*tallied);
  const bool joins = (kernel_.reduces || tallied) && op.effects().raises && !has_tree;
  if (joins) give_up_ = "goto finish;";
  alone      ? in_order(nest)
  : in_step_ ? by_teams(nest, schedule)
  : has_tree ? by_leaves(op)
             : by_threads(op);
  if (joins) out_.line("finish:;");
  if (tallied) out_.line("{}.flush();", tallies_.at(*tallied));
  if (kernel_.reduces) close_grid_totals();
  out_.close("\n");

  if (is_grid_ || has_shared_ || !std::ranges::all_of(kernel_.slabs, &Kernel::Slab::per_team))
    kernel_.shared_bytes = 0;
  if (kernel_.uses_context) list.insert(list.begin(), "Context* context");
  if (kernel_.is_covered) list.insert(list.begin(), "i64 origin_x, i64 origin_y, i64 origin_z");
  list.insert(list.end(), slab_parameters_.begin(), slab_parameters_.end());
  const bool sized = kernel_.shape == "blocks" || kernel_.shape == "teams";
  cfamily::Writer origin;
  origin.locate(span_);
  kernel_.text =
      format("{}extern \"C\" __global__ void __launch_bounds__({}) {}(\n    {}) {}", origin.text(),
             sized ? kernel_.sizes.back() : machine().block_threads, name, join(list), out_.text());
  return std::move(kernel_);
}

}  // namespace triode::cuda
