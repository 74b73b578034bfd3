// The innermost loop of a map, in vectors.
//
// The host compiler finishes a vector loop one point at a time, which for short rows or narrow
// types takes longer than the vectors do. So rows that follow each other in memory are run as one,
// and any other row ends with a whole vector that overlaps the one before.

#include <cmath>

#include <triode/analysis/cost.hpp>
#include <triode/ir/remap.hpp>

#include <triode/host/emitter.hpp>
#include "rows.hpp"
#include "streamed_stores.hpp"

namespace triode::host {
namespace {

bool any_part(const Region& body, const std::function<bool(const Expr&)>& test) {
  return holds(body, [&](const Op& op) {
    return std::ranges::any_of(op.expressions(), [&](const Expr& e) { return e.holds(test); });
  });
}

/// These functions are long chains, whose latency a second vector hides.
bool takes_two_vectors(const Expr& call) {
  if (!call.is(Prim::pow))
    return call.is(Prim::atan) || call.is(Prim::atan2) || call.is(Prim::tanh) ||
           call.is(Prim::sinh) || call.is(Prim::cosh);
  const std::optional<Scalar> exponent = call.operand(1).constant();
  return exponent && std::fmod(2 * exponent->real, 1) != 0;
}

/// Each store leaves the element as it is unless `is_new` holds. A real element that is stored
/// more than twice gets its old value back at the end instead, which keeps its chain short.
Region storing_only_if(const Expr& is_new, const Region& body) {
  std::vector<Op> saves, ops, restores;
  std::vector<Container> locals = body.locals();
  for (const Op& op : body.ops()) {
    const Tasklet& store = *op.as<Tasklet>();
    const auto shares_target = [&](const Op& other) {
      return other.as<Tasklet>()->target == store.target;
    };
    const Expr current(store.target);
    ops.push_back(op);
    if (body.owns(store.target.container)) continue;
    if (is_complex(current.dtype()) || std::ranges::count_if(body.ops(), shares_target) <= 2) {
      const Expr value =
          store.reduction ? Expr(*store.reduction, {current, store.value}) : store.value;
      ops.back() = op.with(Tasklet{store.target, select(is_new, value, current)});
    } else if (std::ranges::none_of(restores, shares_target)) {
      const Memlet old{locals.emplace_back(Container::temporary("old", current.dtype()))};
      saves.emplace_back(Tasklet{old, current}, op.span());
      restores.emplace_back(Tasklet{store.target, select(is_new, current, Expr(old))}, op.span());
    }
  }
  ops.insert(ops.begin(), saves.begin(), saves.end());
  ops.insert(ops.end(), restores.begin(), restores.end());
  return Region(std::move(ops), std::move(locals));
}

/// The tasklet of a body that only copies one contiguous row to another.
const Tasklet* plain_copy(const Region& body, const Dim& dim) {
  const auto* copy = body.ops().size() == 1 ? body.ops().front().as<Tasklet>() : nullptr;
  const bool suits = copy && !copy->reduction && copy->value.load() && !dim.extent().constant() &&
                     advances_along(copy->target, dim) && advances_along(*copy->value.load(), dim);
  return suits ? copy : nullptr;
}

bool rows_abut(const Region& body, const Dim& rows, const Dim& columns) {
  const auto shows_index = [&](const Expr& part) {
    return part.symbolic() &&
           (part.symbolic()->uses(rows.index) || part.symbolic()->uses(columns.index));
  };
  const auto leaps = [&](const Memlet& element) {
    const Sym address = element.container.address(element.index);
    const std::optional<Sym> step = address.slope(columns.index);
    return !step || step->uses(rows.index) || address.slope(rows.index) != *step * columns.extent();
  };
  return std::ranges::all_of(body.ops(), is_a<Tasklet>) && is_straight(body) &&
         !columns.range_uses(rows.index) && !any_part(body, shows_index) &&
         !any_element(body, leaps);
}

}  // namespace

int points_per_vector(const Region& body, const Symbol& index) {
  int narrowest = 8;
  each_element(body, [&](const Memlet& element) {
    if (element.uses(index))
      narrowest = std::min(narrowest, size_of(real_type(element.container.dtype())));
  });
  for (const int bytes : {4, 2, 1}) {
    const auto is_narrow = [&](const Expr& part) {
      return part.kind() == Expr::Kind::apply && part.dtype() != DType::b8 &&
             (size_of(real_type(part.dtype())) == bytes || (bytes == 4 && takes_two_vectors(part)));
    };
    if (bytes < narrowest && any_part(body, is_narrow)) narrowest = bytes;
  }
  return vector_bytes / narrowest;
}

Nest with_rows_joined(Nest map) {
  Dim columns = map.dims.back();
  Sym points = columns.extent();
  for (; map.dims.size() > 1 && rows_abut(map.body, map.dims.end()[-2], columns);
       map.dims.pop_back()) {
    const Dim rows = map.dims.end()[-2];
    map.body = Remap().set(rows.index, rows.begin)(map.body);
    columns.end = columns.begin + rows.extent() * columns.extent();
    // Two empty ranges must not make a full one.
    points = points * max(rows.extent(), 0);
  }
  map.dims.back() = {columns.index, columns.begin, columns.begin + points};
  return map;
}

void Emitter::vector_map(const Nest& map) {
  const Dim& dim = map.dims.back();
  const Region& body = map.body;
  if (const Tasklet* copy = plain_copy(body, dim)) {
    out_.locate(body.ops().front().span());
    return out_.line("if ({}) copy_bytes(&{}, &{}, {});", print_.condition(dim.extent() > 0),
                     print_(at_first_point(copy->target, dim)),
                     print_(at_first_point(*copy->value.load(), dim)),
                     print_(size_of(copy->value.dtype()) * dim.extent()));
  }
  const int width = points_per_vector(body, dim.index);
  const bool updates = aliases_.may_share(body.effects().reads, body.effects().writes);
  const auto is_call = [](const Expr& part) {
    return part.kind() == Expr::Kind::apply && (part.function() || part.maths() == Maths::libm);
  };
  const auto stores_vector = [&](const Op& op) {
    const auto* tasklet = op.as<Tasklet>();
    return tasklet && !body.owns(tasklet->target.container) &&
           tasklet->target.is_fixed_by(body.effects().symbols) &&
           stride_along(tasklet->target, dim.index) == Stride::unit;
  };
  const auto first_store = std::ranges::find_if(body.ops(), stores_vector);
  // An update must wait for the store that it overlaps, which a few cheap points do not repay.
  const bool overlaps =
      (map.kind == Nest::Kind::map || !updates) && first_store != body.ops().end() &&
      !dim.has_fewer_than(width) && !any_part(body, is_call) &&
      dim.extent().constant().value_or(1) % width != 0 &&
      (!updates || (width <= 16 && std::ranges::all_of(body.ops(), is_a<Tasklet>) &&
                    (width > 8 || distinct_cost(body) >= 12)));
  if (!overlaps) {
    out_.line("#pragma omp simd");
    open_for(dim);
    region(body);
    return out_.close();
  }

  const Memlet start = at_first_point(first_store->as<Tasklet>()->target, dim);
  const auto in_blocks = [&](StreamedStores* streamed) {
    const Names::Scope scope(print_.names);
    const std::string blocks = print_.names.fresh("blocks");
    const Symbol lane("lane"), repeated("repeated");
    out_.open("for (Blocks<{}> {}({}, &{}); {}.next();)", width, blocks,
              print_.list({dim.begin, dim.end}), print_(start), blocks);
    if (updates) out_.line("const i64 {} = {}.repeated;", print_.names.define(repeated), blocks);
    if (streamed) streamed->declare_vectors();
    out_.line("#pragma omp simd");
    open_for({lane, 0, width});
    if (streamed) streamed->redirect_to(print_(lane));
    out_.line("const i64 {} = {}.first + {};", print_.names.define(dim.index), blocks,
              print_(lane));
    region(updates ? storing_only_if(Expr::condition(lane >= Sym(repeated)), body) : body);
    out_.close();
    if (streamed) streamed->store_from(blocks + ".first");
    out_.close();
  };
  const Names::Scope scope(print_.names);
  out_.open("if ({})", print_.condition(dim.extent() >= width));
  StreamedStores streamed(map, width, aliases_, print_, out_);
  // The test in each store would cost so short a loop a tenth of its time.
  if (!streamed.empty() && distinct_cost(body) <= 3) {
    out_.open("if ({})", streamed.are_on());
    in_blocks(&streamed);
    out_.reopen("else");
    in_blocks(nullptr);
    out_.close();
  } else {
    in_blocks(&streamed);
  }
  out_.reopen("else");
  print_.vector = false;
  open_for(dim);
  region(body);
  out_.close();
  out_.close();
}

}  // namespace triode::host
