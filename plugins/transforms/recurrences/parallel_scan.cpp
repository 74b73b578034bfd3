// Running totals on a GPU.
//
// A team can run a scan a stretch at a time, with shuffles. A whole device needs three passes: the
// total of each chunk, a scan of those, and each chunk again from its start.

#include <triode/plugin/library.hpp>

#include "scan.hpp"

namespace triode::recurrences {
namespace {

constexpr int chunk_size = 4096;
constexpr auto by_team = "gpu_threads";

Region by_device(const Scan& scan) {
  const Tasklet& step = scan.step;
  const Span& span = scan.span;
  const Container& total = step.target.container;
  const auto [chunk, range] = strip_mine(scan.dim, chunk_size);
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
       Op(Nest{Nest::Kind::reduce, {range}, Region({add}), by_team, Nest::Order::open}, span),
       set({sums, {chunk.index}}, {own})});
  const Scan between{chunk,
                     {{total}, Expr(Memlet{sums, {chunk.index}}), step.reduction},
                     Region({set({starts, {chunk.index + Sym(1)}}, {total})}),
                     span};
  const Op last = each_chunk({set({own}, {starts, {chunk.index}}), scan.loop(range, own, by_team)});
  return Region({first, set({starts, {0}}, {total}), between.loop(chunk, total, by_team), last},
                {sums, starts});
}

struct ParallelScan : ScanLoop {
  static constexpr auto name = "ParallelScan";
  static constexpr auto help = "Lets many threads compute a running total";
  static constexpr Phase phase = Phase::offload;

  /// Within a map, a scan across rows is better left to one thread for each column.
  static bool advise(const Match& m) {
    const Dim& dim = m.nest().dims.front();
    return !dim.has_fewer_than(64) && is_straight(m.nest().body) &&
           !(is_strided(m.loop) && is_shared_out(m.loop)) && m.scan() &&
           !has_transfers(m.loop.program());
  }

  static void apply(const Match& m, Rewriter& rw) {
    const Scan scan = *m.scan();
    const Container& total = scan.step.target.container;
    m.replace_by(
        scan,
        is_shared_out(m.loop) ? Region({scan.loop(scan.dim, total, by_team)}) : by_device(scan),
        rw);
  }
};

/// An element's place in the lists is the number of those before it that are set.
struct ScannedNonzero final : Expansion {
  static constexpr auto name = "nonzero.scan";
  static constexpr auto help = "A parallel scan of the mask, for a GPU";

  std::optional<int> rank(const Call&, const Capabilities& backend) const override {
    return !backend.device.empty() ? std::optional(10) : std::nullopt;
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
                       by_device(scan));
  }
};

TRIODE_PLUGIN(ParallelScan)
TRIODE_PLUGIN(ScannedNonzero)

}  // namespace
}  // namespace triode::recurrences
