// Whether a value is stored or recomputed, and the operations that do either.

#include <cmath>

#include <triode/analysis/cost.hpp>

#include "control.hpp"
#include "tape.hpp"

namespace triode::gradients {
namespace {

/// In additions, for writing a byte and reading it back: to memory, and beside sequential work.
constexpr double streamed_byte = 5;
constexpr double idle_byte = 1;
/// Within a map, a tape would be as large as the map's range. So much work is done again instead.
constexpr double most_work_in_map = 400;
constexpr int deepest_recomputation = 6;

/// What is said of an array by the plan of the nearest loop.
bool plan_names(const std::vector<Tape::Frame>& frames, const char* list, const Container& array) {
  for (auto frame = frames.rbegin(); frame != frames.rend() && frame->owner; ++frame)
    for (const Op& op : frame->region.ops())
      if (const Call* plan = as_node(op, node::tape_plan); plan && plan->attributes.contains(list))
        return format(" {} ", plan->attributes.at(list)).find(format(" {} ", array.name())) !=
               std::string::npos;
  return false;
}

/// A use that covers all those that are spelt like this one, as in two arms of a branch.
Access with_its_twins(const Access& use, const Footprint& all) {
  const auto differs = [&](const Access& other) {
    const auto is_same = [](const Dim& a, const Dim& b) {
      return a.index == b.index && a.begin == b.begin && a.end == b.end;
    };
    return other.element == use.element &&
           (other.domain != use.domain || !std::ranges::equal(other.dims, use.dims, is_same));
  };
  if (std::ranges::none_of(all, differs)) return use;
  const auto moves = [&](const Sym& subscript) {
    return subscript.symbols().intersects(use.inner);
  };
  return reading(std::ranges::any_of(use.element.index, moves) ? whole(use.container())
                                                               : scalar_window(use.element));
}

}  // namespace

/// The positions of its writers, if they can be run again and have all run by then.
std::vector<int> Tape::recomputable_by(const Frame& frame, const Container& local,
                                       int until) const {
  const Region& region = frame.region;
  if (local.role() != Container::Role::temporary || !region.owns(local)) return {};
  // An outcome that rounded otherwise the second time would lead away from what the tape holds.
  const bool rounds_alike = strict_ && !holds(region, [](const Op& op) {
                              return op.as<Nest>() && op.as<Nest>()->order == Nest::Order::open;
                            });
  std::vector<int> writers;
  for (const int position : region.users(local)) {
    const Op& op = region.ops()[position];
    const Effects& effects = op.effects();
    if (!effects.writes.contains(local) || op.as<Carry>()) continue;
    const auto rounds = [](const Container& read) { return is_inexact(read.dtype()); };
    if (position >= until || effects.writes.size() > 1 || effects.exits > 0 ||
        holds(op, is_a<Call, Invoke, While, Carry>) ||
        std::ranges::any_of(footprint(op), &Access::anywhere) ||
        (!is_inexact(local.dtype()) && !rounds_alike && std::ranges::any_of(effects.reads, rounds)))
      return {};
    writers.push_back(position);
  }
  return writers;
}

double Tape::typical_work(const Op& op) const {
  Remap sizes;
  for (const Symbol& symbol : op.effects().symbols)
    sizes.set(symbol, static_cast<std::int64_t>(typical(symbol)));
  return sizes(work(op)).constant().value_or(Scalar::of(HUGE_VAL)).real;
}

/// An array of the outermost region that stays in place, but is cheaply made from far smaller ones,
/// as the distances of all pairs are. With a copy for each sweep, neither need ever be in memory.
bool Tape::is_better_forgotten(const Container& array, int until) {
  constexpr double far_smaller = 16;
  const Frame& frame = frames.front();
  if (array.rank() < 2) return false;
  const std::vector<int> writers = recomputable_by(frame, array, until);
  const auto bytes = [&](const Container& c) { return typical(bytes_of(c.shape(), c.dtype())); };
  double cost = 0;
  for (const int position : writers) {
    const Op& writer = frame.region.ops()[position];
    cost += typical_work(writer);
    for (const Container& input : writer.effects().reads) {
      const auto changes_it = [&](const Op& op) { return overwrites_(op, input); };
      if (input != array &&
          ((far_smaller * bytes(input) > bytes(array) && !is_better_forgotten(input, position)) ||
           std::any_of(frame.region.ops().begin() + position, frame.region.ops().end(),
                       changes_it) ||
           std::ranges::any_of(later_.ops(), changes_it)))
        return false;
    }
  }
  return !writers.empty() && !frame.region.exposes(array) && cost <= streamed_byte * bytes(array);
}

/// With its share of what its own operands cost. Infinite if it cannot be done.
double Tape::cost_of_recomputing(const Container& local, int until, int depth) {
  Frame& frame = top();
  const std::vector<int> writers = recomputable_by(top(), local, until);
  if (writers.empty() || depth > deepest_recomputation) return HUGE_VAL;
  const bool in_map = is_in_unordered();
  double total = 0;
  for (const int position : writers) {
    const Op& op = frame.region.ops()[position];
    total += typical_work(op);
    FlatSet<Container> counted;
    for (const Access& use : footprint(op)) {
      const Container& input = use.container();
      if (in_map || input == local || !counted.insert(input)) continue;
      frame.position = position;
      const auto is_it = [&](const Need& need) { return need.original == input; };
      const bool is_fixed = owner_of(input) == 0 && !overwrites_(*frames[1].owner, input);
      if (is_fixed || std::ranges::any_of(frame.needs, is_it) || is_in_place(use)) continue;
      const double bytes =
          typical(bytes_of(use.dims.empty() ? Shape() : input.shape(), input.dtype()));
      const double readers = std::max<double>(frame.region.users(input).size() - 1, 1);
      total += std::min(bytes * (use.dims.empty() ? idle_byte : streamed_byte),
                        cost_of_recomputing(input, position, depth + 1)) /
               readers;
    }
  }
  return total;
}

bool Tape::should_recompute(const Need& need, const Sym& bytes) {
  const Container& local = need.original;
  const std::vector<int> writers = recomputable_by(top(), local, need.earliest);
  // It is changed through another name if it is handed on first.
  if (writers.empty() || std::any_of(top().region.ops().begin() + writers.back() + 1,
                                     top().region.ops().begin() + need.earliest,
                                     [&](const Op& op) { return overwrites_(op, local); }))
    return false;
  if (frames.size() == 1) return is_better_forgotten(local, need.earliest);
  if (plan_names(frames, "store", local)) return false;
  if (plan_names(frames, "recompute", local)) return true;
  const double cost = cost_of_recomputing(local, need.earliest, 0);
  const double storing = typical(bytes) * (local.rank() == 0 ? idle_byte : streamed_byte);
  if (!is_in_unordered()) return cost <= storing;
  const auto is_tasklet = [&](int position) { return top().region.ops()[position].as<Tasklet>(); };
  return cost <= std::max(storing, most_work_in_map) || std::ranges::all_of(writers, is_tasklet);
}

/// For this need, and for all others of the same value.
void Tape::recompute(const Need& need, Sweep& backward) {
  const Container& local = need.original;
  Draft again;
  const Container copy = again.like(local, local.name(), local.dtype(), true);
  const std::vector<int> writers = recomputable_by(top(), local, need.earliest);
  for (const int position : writers) {
    top().position = position;
    const Op writer = top().region.ops()[position];
    std::vector<std::pair<Memlet, Memlet>> recalled;
    const Footprint uses = footprint(writer);
    for (const Access& use : uses) {
      if (use.container() == local) continue;
      const Access wanted = writer.as<Tasklet>() ? use : perhaps(with_its_twins(use, uses));
      recalled.emplace_back(use.element, Memlet{recall(wanted).container, use.element.index});
    }
    const auto replaced = [&](const Memlet& element) {
      const auto found = std::ranges::find(recalled, element, &std::pair<Memlet, Memlet>::first);
      if (found != recalled.end()) return found->second;
      return element.container == local ? Memlet{copy, element.index} : element;
    };
    again.add(expanded(Region({writer}), [&](const Op& op) {
      return op.as<Check>() ? Region() : Region({op.with_elements(replaced)});
    }));
  }

  Remap redirect;
  redirect.set(need.placeholder, copy);
  std::erase_if(top().needs, [&](const Need& other) {
    const bool is_same =
        other.original == local && other.since > writers.back() && other.since <= need.since;
    if (is_same) redirect.set(other.placeholder, copy);
    return is_same;
  });
  for (Op& op : backward.ops) op = redirect(op);
  backward.prepare(again.region(), copy);
}

void Tape::store(const Need& need, const Box& box, Sweep& backward) {
  const Container& original = need.original;
  const Facts facts = top().facts[need.earliest];
  Window saved{{}, {original}};
  Shape limits;
  Sym is_valid = 1;
  for (int axis = 0; axis < original.rank(); ++axis) {
    if (const std::optional<Sym>& subscript = need.fixed[axis]) {
      is_valid = is_valid && 0 <= *subscript && *subscript < original.shape()[axis];
    } else {
      saved.dims.push_back({Symbol("i"), box[axis].begin, box[axis].end});
      limits.push_back(original.shape()[axis]);
    }
    saved.memlet.index.push_back(need.fixed[axis] ? *need.fixed[axis] : saved.dims.back().index);
  }
  const Memlet start = slot(Container::temporary("saved_" + original.name(), original.dtype()),
                            need.earliest, saved.shape(), limits);
  const auto place = [&](const Index& element) {
    Index index = start.index;
    for (std::size_t axis = 0; axis < element.size(); ++axis)
      if (!need.fixed[axis]) index.push_back(element[axis] - box[axis].begin);
    return index;
  };

  const std::vector<Op>& ops = top().region.ops();
  const Span& span = ops[std::min<std::size_t>(need.earliest, ops.size() - 1)].span();
  const Region copy(
      {over(saved.dims, {{start.container, place(saved.memlet.index)}, Expr(saved.memlet)}, span)});
  // A use within a branch or an empty range may have a subscript that is out of bounds.
  const bool is_direct =
      std::ranges::any_of(need.uses, [](const Access& use) { return use.inner.empty(); });
  top().saves[need.earliest].add(is_direct ? copy : guarded(is_valid, copy, facts, span));
  Remap redirect;
  redirect.set(need.placeholder, start.container, place);
  for (Op& op : backward.ops) op = redirect(op);
}

Expr Tape::keep(const std::string& name, const Expr& value) {
  const Span span = top().region.ops()[top().position].span();
  const Memlet place = slot(Container::temporary(name, value.dtype()), top().position, {}, {});
  top().saves[top().position].add(Op(Tasklet{place, value}, span));
  Shape points;
  auto frame = frames.rbegin();
  for (; frame->owner && is_unordered(*frame->owner); ++frame)
    for (const Dim& dim : frame->owner->as<Nest>()->dims) points.push_back(dim.extent());
  frame->plan.arrays.push_back({span,
                                format("stores '{}', {} bytes", escape_braces(name), "{}"),
                                {Expr(bytes_of(points, value.dtype()))}});
  return Expr(place);
}

/// Room for an array of this shape in each execution of the top frame: the container and the
/// leading subscripts. No extent exceeds its limit.
Memlet Tape::slot(const Container& like, int position, Shape shape, Shape limits) {
  const DType dtype = like.dtype();
  Index leading;
  for (std::size_t level = frames.size() - 1; level > 0; --level) {
    Frame& frame = frames[level];
    const Nest* nest = frame.owner->as<Nest>();
    const std::vector<Dim> dims = nest ? nest->dims : std::vector<Dim>();
    FlatSet<Symbol> lets;
    for (const Op& op : frame.region.ops())
      if (const auto* let = op.as<Let>()) lets.insert(let->symbol);

    Shape outside;
    for (const Dim& dim : dims) outside.push_back(frame.block ? frame.block->length : dim.extent());
    Shape outside_limits = outside;
    outside.insert(outside.end(), shape.begin(), shape.end());
    outside_limits.insert(outside_limits.end(), limits.begin(), limits.end());
    bool is_bounded = !is_open_loop(*frame.owner);
    for (std::size_t axis = 0; axis < outside.size(); ++axis) {
      std::optional<Sym> most = largest(outside[axis], dims);
      if (!most) most = largest(outside_limits[axis], dims);
      is_bounded = is_bounded && most && !most->symbols().intersects(lets);
      outside[axis] = most.value_or(0);
      outside_limits[axis] = largest(outside_limits[axis], dims).value_or(outside[axis]);
    }
    if (!is_bounded)
      return {push(level, level + 1 == frames.size() ? position : frame.position, like, shape),
              leading};

    for (auto dim = dims.rbegin(); dim != dims.rend(); ++dim)
      leading.insert(leading.begin(), dim->index - (frame.block ? frame.block->first : dim->begin));
    shape = std::move(outside);
    limits = std::move(outside_limits);
    frame.bytes = frame.bytes + bytes_of({shape.begin() + std::ssize(dims), shape.end()}, dtype);
  }
  for (Sym& extent : shape) extent = frames[0].facts[frames[0].position].simplify(max(extent, 0));
  frames[0].bytes = frames[0].bytes + bytes_of(shape, dtype);
  return {storage.temporary(like.name(), dtype, shape), leading};
}

/// A view of the top of a new stack, which doubles when it is full.
Container Tape::push(std::size_t level, int position, const Container& like, const Shape& given) {
  Frame* boundary = &frames.front();
  Shape shape;
  for (const Sym& extent : given) shape.push_back(max(extent, 0));
  const Sym size = product(shape);
  for (std::size_t k = 0; k <= level; ++k) {
    if (frames[k].block) boundary = &frames[k];
    frames[k].is_in_order = true;
    frames[k].pushed = frames[k].pushed + size_of(like.dtype()) * size;
  }
  const std::string& name = like.name();
  const DType dtype = like.dtype();
  const auto view = [&](const Container& base, const Shape& extents, const Sym& offset) {
    return Container::view(name, dtype, Layout::dense(extents), base, offset);
  };

  const Span span = storage.span = frames[level].owner->span();
  const Container stack = storage.declare({Container::Role::carried, name, dtype});
  storage.add(Carry{{{stack, storage.temporary(name, dtype, {1})}}});
  const Memlet capacity = storage.variable("capacity", integer(0));
  const Memlet height = storage.variable("height", integer(0));
  const Memlet cursor{storage.temporary("cursor", DType::i64)};
  boundary->reset.add(Op(Tasklet{height, integer(0)}, span));
  boundary->rewind.add(Op(Tasklet{cursor, Expr(height)}, span));

  const Symbol at("at");
  Container top = view(stack, shape, at);
  Draft grow{span};
  const Container larger = grow.temporary(name, dtype, {2 * (at + size)});
  const Window old = whole(grow.declare(view(stack, {at}, 0)));
  grow.add(over(old.dims, {{larger, old.memlet.index}, Expr(old.memlet)}, span));
  grow.add(Carry{{{stack, larger}}});
  grow.add(Tasklet{capacity, integer(2 * (at + size))});
  Draft& save = frames[level].saves[position];
  save.span = span;
  save.add(Let{at, Expr(height)});
  save.add(Branch{Expr(Prim::lt, {Expr(capacity), integer(at + size)}), grow.region()});
  save.add(Tasklet{height, integer(at + size)});
  save.declare(top);

  Draft pop{span};
  pop.add(Tasklet{cursor, Expr(cursor) - integer(size)});
  pop.add(Let{at, Expr(cursor)});
  frames[level].pops.emplace(position, std::pair(top, pop.region()));
  return top;
}

Tape::Frame Tape::close(Sweep& backward) {
  const Region region = top().region;
  const auto is_nested = frames.size() > 1;
  // What is prepared for one position may need values from earlier ones, but never from later ones.
  for (auto position = static_cast<int>(region.ops().size()); position >= 0; --position) {
    while (true) {
      const auto found = std::ranges::find(top().needs, position, &Need::since);
      if (found == top().needs.end()) break;
      const Need need = *found;
      top().needs.erase(found);
      if (!backward.touches(need.placeholder)) continue;
      const Box box = bounding_box(need.uses, top().facts[need.earliest]);
      Shape shape;
      for (std::size_t axis = 0; axis < box.size(); ++axis)
        if (!need.fixed[axis]) shape.push_back(box[axis].end - box[axis].begin);
      const Sym bytes = bytes_of(shape, need.original.dtype());
      const bool again = should_recompute(need, bytes);
      top().position = std::min<int>(need.earliest, static_cast<int>(region.ops().size()) - 1);
      again ? recompute(need, backward) : store(need, box, backward);
      if (shape.empty() || is_in_unordered()) continue;
      const Span& where = region.ops()[std::max(need.since - 1, 0)].span();
      (again ? top().plan.recomputed : top().plan.stored).insert(need.original.name());
      top().plan.arrays.push_back({where,
                                   format("{} '{}', {} bytes", again ? "recomputes" : "stores",
                                          escape_braces(need.original.name()), "{}"),
                                   {Expr(bytes)}});
    }
    const Let* let = position > 0 && is_nested ? region.ops()[position - 1].as<Let>() : nullptr;
    // A pop may use the symbols that were defined before its push.
    for (auto pop = top().pops.begin(); pop != top().pops.end();) {
      if (pop->first < position) {
        ++pop;
        continue;
      }
      backward.prepare(pop->second.second, pop->second.first);
      backward.declare(pop->second.first);
      pop = top().pops.erase(pop);
    }
    const auto uses_it = [&](const Effects& effects) {
      return effects.symbols.contains(let->symbol);
    };
    if (!let || std::ranges::none_of(backward.ops, uses_it, &Op::effects)) continue;
    top().position = position - 1;
    backward.prepare(
        Region({region.ops()[position - 1].with(Let{let->symbol, recall(let->value)})}), uses_it);
  }
  if (is_nested)
    for (const Container& local : region.locals())
      if (local.base()) backward.declare(local);
  Frame closed = std::move(top());
  frames.pop_back();
  return closed;
}

}  // namespace triode::gradients
