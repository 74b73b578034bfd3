#include "share.hpp"

#include <triode/analysis/box.hpp>
#include <triode/ir/nests.hpp>
#include <triode/ir/remap.hpp>
#include <triode/support/log.hpp>

#include "ranges.hpp"

namespace triode::distribute {
namespace {

using Reach = Operand::Reach;

/// Where a rank keeps a box of an array.
struct Holder {
  Container storage;
  std::vector<Dim> box;

  Index place(Index element) const {
    for (std::size_t axis = 0; axis < element.size(); ++axis)
      element[axis] = element[axis] - box[axis].begin;
    return element;
  }
  Memlet at(const std::vector<Dim>& dims) const {
    Index element;
    for (const Dim& dim : dims) element.emplace_back(dim.index);
    return {storage, place(element)};
  }
  /// The part of `other` that it has.
  std::vector<Dim> within(std::vector<Dim> other) const {
    for (std::size_t axis = 0; axis < other.size(); ++axis) {
      const Sym begin = clamp(other[axis].begin, box[axis].begin, box[axis].end);
      other[axis] = {other[axis].index, begin, clamp(other[axis].end, begin, box[axis].end)};
    }
    return other;
  }
};

Holder shard_of(const Container& array, const Shards& shards) {
  const auto division = shards.divisions.find(array);
  if (division == shards.divisions.end()) return {array, whole(array).dims};
  return {shards.storage.at(array), shards.mesh.owned(array, division->second, shards.rank)};
}

class Share {
 public:
  Share(const Statement& statement, const Plan& plan, const Shards& shards, const Facts& facts,
        const Core& core)
      : statement_(statement),
        plan_(plan),
        shards_(shards),
        facts_(facts),
        core_(core),
        span_(statement.op().span()) {}

  Region run() {
    Draft out{span_};
    const Ranges mine = ranges(shards_.rank, out);
    for (const auto& [array, operand] : plan_.operands) {
      if (operand.reach >= Reach::far) send(array, {}, out);
      holders_.emplace(array, operand.reach >= Reach::far ? receive(array, mine, {}, out)
                                                          : shard_of(array, shards_));
      if (operand.reduction) clear_for_reduction(array, operand, out);
    }
    const std::vector<int> edges = mine.peeled_axes();
    for (const int m : edges) {
      each_side(m, out, [&](const Part& part, Draft& body) {
        for (const Container& array : near_to(m)) send(array, part, body);
      });
    }
    const std::vector<int> rims = core_ ? mine.split_axes() : std::vector<int>();
    if (rims.empty()) compute(mine, {Part::Kind::interior}, holders_, out);
    for (const int m : rims)
      each_side(m, out, [&](const Part& part, Draft& body) {
        compute(mine, {Part::Kind::rim, m, part.side}, holders_, body);
      });
    for (const int m : edges)
      each_side(m, out, [&](const Part& part, Draft& body) { compute_edge(mine, part, body); });
    for (const auto& [array, operand] : plan_.operands) {
      if (!operand.merged.empty()) merge(array, operand, mine, out);
      if (operand.written && operand.reach >= Reach::far)
        keep(array, holders_.at(array), mine, {}, out);
    }
    return out.region();
  }

 private:
  Ranges ranges(const Sym& rank, Draft& out) const {
    return {statement_, plan_, shards_, rank, facts_, core_, out};
  }

  /// An edge of a later axis lies in the interior of the earlier ones.
  std::vector<Container> near_to(int m) const {
    std::vector<Container> arrays;
    for (const auto& [array, operand] : plan_.operands)
      if (operand.reach == Reach::near && std::ranges::max(operand.strays) >= m)
        arrays.push_back(array);
    return arrays;
  }

  void each_side(int m, Draft& out, const std::function<void(const Part&, Draft&)>& fill) const {
    const Dim side{Symbol("side"), 0, 2};
    Draft body{span_};
    fill({Part::Kind::edge, m, side.index}, body);
    out.add(Nest{Nest::Kind::loop, {side}, body.region(), "sequential"});
  }

  /// Every rank works out what every other holds and wants, so no request has to travel.
  void send(const Container& array, const Part& part, Draft& out) const {
    const Dim peer{Symbol("peer"), 0, shards_.mesh.size()};
    const Container boxes =
        out.temporary(array.name() + "_boxes", DType::i64, {peer.end, array.rank(), 4});
    Draft row{span_};
    const Division& division = shards_.divisions.at(array);
    const std::vector<Dim> held = shards_.mesh.owned(array, division, peer.index);
    const std::vector<Dim> wanted = ranges(peer.index, row).touched(array, part, row);
    for (int axis = 0; axis < array.rank(); ++axis) {
      int column = 0;
      for (const Sym& bound :
           {held[axis].begin, held[axis].end, wanted[axis].begin, wanted[axis].end})
        row.add(Tasklet{{boxes, {peer.index, axis, column++}}, Expr(bound)});
    }
    out.add(Nest{Nest::Kind::map, {peer}, row.region(), "sequential"});
    out.add(Call{"send",
                 {whole(shards_.storage.at(array)), whole(boxes)},
                 {},
                 {{"array", array.name()},
                  {"purpose", purpose(array, part)},
                  {"mesh", join(shards_.mesh.sides(), " ")},
                  {"split", join(shards_.mesh.sharding(array, division).axes, " ")}},
                 true});
  }

  std::string purpose(const Container& array, const Part& part) const {
    if (part.kind == Part::Kind::edge) return "halo";
    for (const auto& [m, cut] : shards_.divisions.at(array))
      if (breadth_along(array, cut.axis) > 0 && shards_.mesh.sides()[m] > 1 &&
          !plan_.splits.contains(m))
        return replicating(array, "ranks cannot share this statement");
    return "gather";
  }

  /// Merging is replication if the array is as broad as the one that the work follows.
  std::string purpose(const Container& array, const Operand& operand) const {
    for (const Access& access : statement_.accesses(array))
      for (const int m : operand.merged)
        if (!operand.reduction && shards_.mesh.sides()[m] > 1 &&
            breadth_of(access) >= plan_.splits.at(m).breadth)
          return replicating(array, "what this writes must be whole on every rank");
    return "reduce";
  }

  /// That is what keeps a program from scaling, so it warns.
  std::string replicating(const Container& array, const char* why) const {
    Sym bytes = size_of(array.dtype());
    for (const Interval& range : bounding_box(statement_.accesses(array), facts_))
      bytes = bytes * (range.end - range.begin);
    log::at(log::Level::warn, "{}: {}, so each receives up to {} bytes of '{}'", span_, why, bytes,
            array);
    return "replicate";
  }

  std::size_t breadth_along(const Container& array, int axis) const {
    return std::ranges::count_if(statement_.accesses(array), [&](const Access& access) {
      return access.anywhere || access.element.index[axis].symbols().intersects(access.inner);
    });
  }

  Holder receive(const Container& array, const Ranges& mine, const Part& part, Draft& out) const {
    const std::vector<Dim> box = mine.touched(array, part, out);
    Shape shape;
    for (const Dim& dim : box) shape.push_back(dim.extent());
    const Container copy = out.temporary(
        array.name() + (part.kind == Part::Kind::edge ? "_halo" : "_copy"), array.dtype(), shape);
    out.add(Call{"receive", {}, {whole(copy)}, {}, true});
    return {copy, box};
  }

  void compute(const Ranges& mine, const Part& part, const std::map<Container, Holder>& holders,
               Draft& out) const {
    Remap redirect;
    for (const auto& [array, holder] : holders) {
      if (holder.storage == array) continue;
      redirect.set(array, holder.storage, [&, array = array, holder = holder](const Index& index) {
        return holder.place(mine.unwrapped(array, index));
      });
    }
    Op op = redirect(statement_.over(mine.dims(part, out)));
    // What a let or a check establishes must reach the rest of the region.
    if (op.as<Let>() || op.as<Check>()) return out.ops.push_back(op);
    op = Remap().refresh_definitions()(op);
    mine.has_points() == 1 ? out.ops.push_back(op)
                           : out.add(Branch{Expr::condition(mine.has_points()), Region({op})});
  }

  void compute_edge(const Ranges& mine, const Part& part, Draft& out) const {
    std::map<Container, Holder> holders = holders_;
    for (const Container& array : near_to(part.m))
      holders.at(array) = receive(array, mine, part, out);
    compute(mine, part, holders, out);
    for (const Container& array : near_to(part.m))
      if (plan_.operands.at(array).written) keep(array, holders.at(array), mine, part, out);
  }

  void keep(const Container& array, const Holder& copy, const Ranges& mine, const Part& part,
            Draft& out) const {
    const Holder own = shard_of(array, shards_);
    const std::vector<Dim> box = out.named(own.within(copy.within(mine.written(array, part, out))));
    out.ops.push_back(over(box, Tasklet{own.at(box), Expr(copy.at(box))}, span_));
  }

  /// The same box on every rank of a group.
  std::vector<Dim> merged_box(const Container& array, Draft& out) const {
    if (array.rank() == 0) return {};
    Footprint writes = statement_.accesses(array);
    std::erase_if(writes, [](const Access& access) { return !access.writes(); });
    return out.named(holders_.at(array).within(dims_of(bounding_box(writes, facts_))));
  }

  /// One rank of a group keeps the value from which the reduction starts.
  void clear_for_reduction(const Container& array, const Operand& operand, Draft& out) const {
    Sym is_first = Sym::truth(!statement_.is_product());
    for (const int m : operand.merged)
      is_first = is_first && equal(shards_.mesh.coordinate(shards_.rank, m), 0);
    const std::vector<Dim> box = merged_box(array, out);
    const Expr nothing = neutral(*operand.reduction, array.dtype());
    out.add(Branch{Expr::condition(!is_first),
                   Region({over(box, Tasklet{holders_.at(array).at(box), nothing}, span_)})});
  }

  /// Where each element has one writer, the others clear its bits.
  void merge(const Container& array, const Operand& operand, const Ranges& mine, Draft& out) const {
    const std::vector<Dim> box = merged_box(array, out);
    const Window partial{box, holders_.at(array).at(box)};
    if (!operand.reduction) {
      Sym is_mine = 1;
      for (const auto& [m, writer] : operand.writers)
        is_mine = is_mine && mine.takes(m, box[writer.first].index - writer.second);
      const Expr kept =
          select(Expr::condition(is_mine), Expr(partial.memlet), Expr::number(0, array.dtype()));
      out.ops.push_back(over(box, Tasklet{partial.memlet, kept}, span_));
    }
    const Holder total{out.temporary(array.name() + "_total", array.dtype(), partial.shape()), box};
    const Call call = all_reduce(shards_.mesh, {operand.merged.begin(), operand.merged.end()},
                                 operand.reduction.value_or(Prim::bit_or), partial,
                                 {box, total.at(box)}, array, purpose(array, operand));
    out.ops.push_back(Remap().refresh_definitions()(Op(call, span_)));
    out.ops.push_back(over(box, Tasklet{partial.memlet, Expr(total.at(box))}, span_));
  }

  const Statement& statement_;
  const Plan& plan_;
  const Shards& shards_;
  const Facts& facts_;
  const Core& core_;
  Span span_;
  std::map<Container, Holder> holders_;
};

}  // namespace

Region share_of(const Statement& statement, const Plan& plan, const Shards& shards,
                const Facts& facts, const Core& core) {
  return Share(statement, plan, shards, facts, core).run();
}

Region core_of(const Statement& statement, const Plan& plan, const Shards& shards,
               const Core& core) {
  std::vector<Dim> dims = statement.dims();
  Sym inside = 1;
  for (const auto& [m, split] : plan.splits) {
    const auto [begin, end] = core(m, shards.rank);
    if (!split.dim) {
      inside = inside && begin <= split.position && split.position < end;
      continue;
    }
    Dim& dim = dims[*split.dim];
    const Sym lead = split.position - dim.index;
    dim = {dim.index, max(dim.begin, begin - lead), min(dim.end, end - lead)};
  }
  Remap redirect;
  for (const auto& [array, operand] : plan.operands) {
    const Holder own = shard_of(array, shards);
    redirect.set(array, own.storage, [own](const Index& index) { return own.place(index); });
  }
  return guarded(inside, Region({redirect(statement.over(dims))}), {}, statement.op().span());
}

}  // namespace triode::distribute
