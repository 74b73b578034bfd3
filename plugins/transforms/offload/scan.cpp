// Running totals, in parallel.
//
//   loop (k) { s += g(k); R(k, s) }
//
// is a scan if its iterations depend on each other through s alone. A team can run it a stretch at
// a time, with shuffles. A whole device needs three passes: the total of each chunk, a scan of
// those, and each chunk again from its start.

#include <triode/analysis/cost.hpp>
#include <triode/analysis/order.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>
#include <triode/plugin/library.hpp>

#include "kernels.hpp"

namespace triode::offload {
namespace {

constexpr int chunk_size = 4096;

struct Scan {
  Dim dim;
  /// A reduction into a scalar.
  Tasklet step;
  Region rest;
  Span span;

  Op by_team(const Dim& range, const Container& total) const {
    const Region body = concatenate(Region({Op(step, span)}), rest);
    return Remap()
        .set(step.target.container, total)
        .refresh_definitions()(
            Op(Nest{Nest::Kind::loop, {range}, body, "gpu_threads", Nest::Order::open}, span));
  }

  Region by_device() const {
    const Container& total = step.target.container;
    const auto [chunk, range] = strip_mine(dim, chunk_size);
    const Container own = Container::temporary(total.name(), total.dtype());
    const Container sums = Container::temporary("chunk_total", total.dtype(), {max(chunk.end, 0)});
    const Container starts =
        Container::temporary("chunk_start", total.dtype(), {max(chunk.end, 0) + 1});
    const auto set = [&](const Memlet& target, const Memlet& source) {
      return Op(Tasklet{target, Expr(source)}, span);
    };
    const auto each_chunk = [&, chunks = chunk](std::vector<Op> ops) {
      return Remap().refresh_definitions()(
          Op(Nest{Nest::Kind::map, {chunks}, Region(std::move(ops), {own})}, span));
    };
    const Op add(Tasklet{{own}, step.value, step.reduction}, span);
    const Op first = each_chunk(
        {Op(Tasklet{{own}, neutral(*step.reduction, own.dtype())}, span),
         Op(Nest{Nest::Kind::reduce, {range}, Region({add}), "gpu_threads", Nest::Order::open},
            span),
         set({sums, {chunk.index}}, {own})});
    const Scan between{chunk,
                       {{total}, Expr(Memlet{sums, {chunk.index}}), step.reduction},
                       Region({set({starts, {chunk.index + Sym(1)}}, {total})}),
                       span};
    const Op last = each_chunk({set({own}, {starts, {chunk.index}}), by_team(range, own)});
    return Region({first, set({starts, {0}}, {total}), between.by_team(chunk, total), last},
                  {sums, starts});
  }
};

/// `x = f(previous, g)`, in either order, as a reduction of g into `running`.
std::optional<Tasklet> as_step(const Expr& value, const Memlet& previous,
                               const Container& running) {
  if (value.kind() != Expr::Kind::apply || !identity(value.prim(), value.dtype()))
    return std::nullopt;
  for (const int side : {0, 1})
    if (value.operand(side) == Expr(previous))
      return Tasklet{{running}, value.operand(1 - side), value.prim()};
  return std::nullopt;
}

struct ParallelScan {
  static constexpr auto name = "ParallelScan";
  static constexpr auto help = "Lets many threads compute a running total";
  static constexpr Phase phase = Phase::offload;

  struct Match {
    Cursor loop, update;

    const Nest& nest() const { return loop.get<Nest>(); }
    const Tasklet& first() const { return update.get<Tasklet>(); }
    /// The total is then the element that the last iteration wrote.
    bool is_in_array() const { return first().target.container.rank() > 0; }
    Memlet element_at(const Sym& k) const {
      return Remap().set(nest().dims[0].index, k)(first().target);
    }

    std::optional<Scan> scan() const {
      const Dim& dim = nest().dims.front();
      const Container& target = first().target.container;
      const Container running =
          is_in_array() ? Container::temporary("running", target.dtype()) : target;
      std::optional<Tasklet> step = as_step(first().value, element_at(dim.index - Sym(1)), running);
      if (first().reduction) step = is_in_array() ? std::nullopt : std::optional(first());
      if (!step || nest().body.owns(target.root())) return std::nullopt;
      std::vector<Op> rest = nest().body.ops();
      if (is_in_array()) {
        rest.front() = rest.front().with(Tasklet{first().target, Expr(Memlet{running})});
      } else {
        rest.erase(rest.begin());
      }
      return Scan{dim, *step, nest().body.with_ops(rest), loop->span()};
    }
  };
  static auto pattern() {
    return match::loop(&Match::loop)
        .where(std::not_fn(is_shared_by_team))
        .starting_with(match::op<Tasklet>(&Match::update));
  }

  static Verdict check(const Match& m) {
    const Span& where = m.loop->span();
    const std::optional<Scan> scan = m.scan();
    if (!scan) return refuse(where, "its first statement does not update a running total");
    const Container& total = scan->step.target.container;
    const Op step(scan->step, where);
    if (rounds(*scan->step.reduction, total.dtype())) {
      if (scan->step.reduction == Prim::mul) return refuse(where, "this must keep its order");
      if (Verdict exact = regroups_terms(m.loop, m.nest().order); exact.refused()) return exact;
    }
    if (m.loop->effects().raises) return refuse(where, "it holds a check or a library node");
    if (m.is_in_array() && m.nest().body.ops().size() > 1)
      return refuse(where, "it does more than fill the array of totals");
    const auto is_own = [&](const Container& read) { return m.nest().body.owns(read); };
    if (step.loads(total) || scan->rest.effects().writes.contains(total) ||
        std::ranges::any_of(step.effects().reads, is_own) ||
        (!m.is_in_array() && !is_private(total, m.loop)))
      return refuse(where, "'{}' is more than a running total", total);
    if (m.is_in_array() && m.first()
                                   .target.container.address(m.first().target.index)
                                   .slope(scan->dim.index)
                                   .value_or(0) == 0)
      return refuse(where, "the element that it writes does not move steadily");
    // The first pass reads every term before anything is written, as a scalar of each iteration
    // would.
    const Memlet term{Container::temporary("term", total.dtype())};
    const Region body = concatenate(
        Region({Op(Tasklet{term, scan->step.value}, where)}, {term.container}), scan->rest);
    return can_reorder_iterations(*m.loop).and_then(
        [&] { return iterations_independent(m.loop->with_regions({body}), m.loop); });
  }

  /// Within a map, a scan across rows is better left to one thread for each column.
  static bool advise(const Match& m) {
    const Dim& dim = m.nest().dims.front();
    const bool along_rows = !any_element(m.nest().body, [&](const Memlet& element) {
      return stride_along(element, dim.index) == Stride::scattered;
    });
    return !dim.has_fewer_than(64) && is_straight(m.nest().body) &&
           (along_rows || !is_shared_out(m.loop)) && m.scan() && !is_placed(m.loop.program());
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Scan scan = *m.scan();
    const Container& total = scan.step.target.container;
    const Region work =
        is_shared_out(m.loop) ? Region({scan.by_team(scan.dim, total)}) : scan.by_device();
    if (!m.is_in_array()) return rw.replace(m.loop, work);
    const Op start(Tasklet{{total}, Expr(m.element_at(scan.dim.begin - 1))}, scan.span);
    rw.replace(m.loop, guarded(scan.dim.extent() > 0, concatenate(Region({start}, {total}), work),
                               m.loop.facts(), scan.span));
  }
};

/// An element's place in the lists is the number of those before it that are set.
struct ScannedNonzero final : Expansion {
  static constexpr auto name = "nonzero.scan";
  static constexpr auto help = "A parallel scan of the mask, for a GPU";

  std::optional<int> rank(const Call&, const Capabilities& backend) const override {
    return backend.device == device ? std::optional(10) : std::nullopt;
  }

  Region expand(const Call& call, const Span& span) const override {
    const Shape shape = call.inputs[0].shape();
    const Dim flat{Symbol("flat"), 0, product(shape)};
    Index point(shape.size(), flat.index);
    for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
      point[axis - 1] = floor_div(point[axis], shape[axis]);
      point[axis] = mod(point[axis], shape[axis]);
    }
    const Expr is_set(call.inputs[0].at(point));
    const Memlet count{Container::temporary("count", DType::i64)};
    const Symbol k("k");
    std::vector<Op> stores{Op(Let{k, Expr(count)}, span)};
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      stores.emplace_back(Tasklet{call.outputs[axis].at({k - Sym(1)}), Expr(point[axis])}, span);
    const Scan scan{flat,
                    {count, is_set.cast(DType::i64), Prim::add},
                    Region({Op(Branch{is_set, Region(stores)}, span)}),
                    span};
    return concatenate(Region({Op(Tasklet{count, Expr(Sym(0))}, span)}, {count.container}),
                       scan.by_device());
  }
};

TRIODE_PLUGIN(ParallelScan)
TRIODE_PLUGIN(ScannedNonzero)

}  // namespace
}  // namespace triode::offload
