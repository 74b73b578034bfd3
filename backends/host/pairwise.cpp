// Reductions whose sums follow NumPy's tree. sums.hpp has what the printed code calls.
//
// The points are numbered in order, and the nest is run over one range of those numbers at a time,
// with each term stored in a buffer instead of being added.

#include <triode/analysis/cost.hpp>
#include <triode/ir/pairwise.hpp>
#include <triode/ir/remap.hpp>

#include <triode/host/emitter.hpp>

namespace triode::host {
namespace {

/// What the buffers of one nest take together.
constexpr int buffer_bytes = 8192;

const Tasklet& sum_at(const Nest& nest, int position) {
  return *nest.body.ops()[position].as<Tasklet>();
}

bool is_dense_along(const Memlet& element, const Symbol& index) {
  return element.container.address(element.index).slope(index) == Sym(1);
}

}  // namespace

std::pair<Nest, Sym> run_of(Nest nest, const Sym& begin, const Sym& end) {
  const Dim last = nest.dims.back();
  const Sym column = last.index - last.begin;
  const bool flat = with_rows_joined(nest).dims.size() == 1;
  const Dim rows{Symbol("row"), floor_div(begin, last.extent()), ceil_div(end, last.extent())};
  Remap remap;
  Sym row = flat ? 0 : Sym(rows.index);
  for (std::size_t k = nest.dims.size() - 1; k-- > 0;) {
    const Dim& dim = nest.dims[k];
    remap.set(dim.index, dim.begin + (k == 0 ? row : mod(row, dim.extent())));
    row = floor_div(row, dim.extent());
  }
  nest.body = remap(nest.body);
  if (flat) {
    nest.dims = {{last.index, last.begin + begin, last.begin + end}};
    return {nest, column};
  }
  const Sym before = rows.index * last.extent();
  nest.dims = {rows,
               {last.index, last.begin + max(begin - before, 0),
                last.begin + min(end - before, last.extent())}};
  return {nest, before + column};
}

Sym points_of(const Nest& nest) {
  Sym points = 1;
  for (const Dim& dim : nest.dims)
    points = points * (nest.dims.size() == 1 ? dim.extent() : max(dim.extent(), 0));
  return points;
}

std::optional<DType> tree_of(const Nest& nest) {
  const std::vector<int> sums = pairwise_sums(nest);
  if (sums.empty()) return std::nullopt;
  return sum_at(nest, sums.front()).value.dtype();
}

void Emitter::pairwise_loops(const Nest& nest, const Sym& from, const Sym& to,
                             const Accumulators* accumulators) {
  const Names::Scope scope(print_.names);
  const std::vector<int> sums = pairwise_sums(nest);
  int bytes = 0;
  for (const int position : sums) bytes += size_of(sum_at(nest, position).value.dtype());
  const int longest = std::max(buffer_bytes / bytes, 128);
  const Symbol begin("run_begin");
  const Symbol end("run_end");
  auto [run, point] = run_of(nest, begin, end);
  std::vector<Op> ops = run.body.ops();
  Accumulators others = accumulators ? *accumulators : Accumulators();
  const std::string walk = print_.names.fresh("walk");
  std::vector<std::string> steps;
  std::vector<std::string> totals;

  out_.open("if ({})", print_.condition(from < to));
  // Terms that lie side by side in memory need no buffer.
  if (const auto* only = ops.size() == 1 && run.dims.size() == 1 ? ops[0].as<Tasklet>() : nullptr;
      only && only->value.load() && is_dense_along(*only->value.load(), run.dims[0].index)) {
    const Memlet first = Remap().set(
        run.dims[0].index, Remap().set(begin, from)(run.dims[0].begin))(*only->value.load());
    out_.line("{} = {} + pairwise::sum(&{}, {});", print_(only->target), print_(only->target),
              print_(first), print_(to - from));
    return out_.close();
  }
  out_.line("pairwise::Walk<{}, {}> {}({});", *tree_of(nest), longest, walk,
            print_.list({from, to}));
  for (const int position : sums) {
    const auto [target, term, prim] = sum_at(run, position);
    const Container& total = target.container;
    const Container terms = Container::temporary(total.name() + "_terms", total.dtype(), {longest});
    const std::string partial = print_.names.fresh(total.name() + "_partial");
    out_.line("alignas(64) {} {}[{}], {}[{}.deepest];", total.dtype(), print_.names.define(terms),
              longest, partial, walk);
    ops[position] = ops[position].with(Tasklet{{terms, {point - begin}}, term});
    others.erase(total);
    steps.push_back(format("{}.add({}, {});", walk, partial, print_.names(terms)));
    totals.push_back(format("{} = {} + {}[0];", print_(target), print_(target), partial));
  }
  run.body = Region(std::move(ops), run.body.locals());
  out_.open("while ({}.next())", walk);
  out_.line("const i64 {} = {}.begin, {} = {}.end;", print_.names.define(begin), walk,
            print_.names.define(end), walk);
  loops(run, 0, accumulators ? &others : nullptr);
  for (const std::string& step : steps) out_.line("{}", step);
  out_.close();
  for (const std::string& total : totals) out_.line("{}", total);
  out_.close();
}

}  // namespace triode::host
