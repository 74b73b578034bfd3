#include "gathers.hpp"

#include <triode/analysis/box.hpp>
#include <triode/analysis/cost.hpp>
#include <triode/analysis/dependence.hpp>

#include "overwrites.hpp"
#include "pruning.hpp"

namespace triode::gradients {
namespace {

/// A term that costs more is computed once and stored.
constexpr int most_inlined_cost = 16;
/// A gather that ends so near the edge of its array goes all the way, and so fuses with others.
constexpr std::int64_t widest_margin = 8;

/// How one subscript moves with one dimension.
struct Motion {
  std::size_t dim;
  /// The index at which the subscript has a given value.
  std::function<Sym(const Sym&)> inverse;
  Interval reach;
  bool wraps = false;
};

/// As in np.roll, `x[i - 1]` and `x[(i + 1) % n]`.
bool is_rotation(const Sym& subscript, const Dim& dim, const Sym& extent) {
  const Atom* atom = subscript.atom();
  if (atom == nullptr || dim.begin != 0 || dim.end != extent) return false;
  const std::span<const Sym> x = atom->operands();
  if (atom->kind() == Atom::Kind::mod) return x[0].slope(dim.index) == Sym(1) && x[1] == extent;
  return atom->kind() == Atom::Kind::select && x[1].slope(dim.index) == Sym(1) &&
         (x[1] - x[2] == extent || x[2] - x[1] == extent);
}

/// One for each axis that moves. Nothing unless each dimension moves exactly one, by itself.
std::optional<std::map<int, Motion>> motions_of(const Memlet& element, const std::vector<Dim>& dims,
                                                const Facts& facts) {
  std::map<int, Motion> motions;
  for (std::size_t k = 0; k < dims.size(); ++k) {
    const Dim& dim = dims[k];
    const auto moves = [&](const Sym& subscript) { return subscript.uses(dim.index); };
    if (std::ranges::count_if(element.index, moves) != 1) return std::nullopt;
    const auto axis =
        static_cast<int>(std::ranges::find_if(element.index, moves) - element.index.begin());
    const Sym& subscript = element.index[axis];
    const Sym& extent = element.container.shape()[axis];
    const Sym step = subscript.slope(dim.index).value_or(0);
    const Sym start = facts.simplify(subscript.substitute(dim.index, 0));
    Motion motion{k, [=](const Sym& j) { return step * (j - start); }, {0, extent}};
    if (step == 1) {
      motion.reach = {start + dim.begin, start + dim.end};
    } else if (step == -1) {
      motion.reach = {start - dim.end + 1, start - dim.begin + 1};
    } else if (is_rotation(subscript, dim, extent)) {
      motion.inverse = [=](const Sym& j) {
        return select(j >= start, j - start, j - start + extent);
      };
      motion.wraps = true;
    } else {
      return std::nullopt;
    }
    if (!motions.emplace(axis, std::move(motion)).second) return std::nullopt;
  }
  return motions;
}

struct Summand {
  /// The sum in the nest.
  Op sum;
  std::map<int, Motion> motions;
  /// In what the nest finds on entry, if it can be put so.
  std::optional<Expr> value;

  const Memlet& target() const { return sum.as<Tasklet>()->target; }
  /// Whether one gather can serve both.
  bool is_beside(const Summand& other) const {
    bool alike = target().container == other.target().container;
    for (int axis = 0; alike && axis < target().container.rank(); ++axis)
      alike = motions.contains(axis) ? other.motions.contains(axis)
                                     : target().index[axis] == other.target().index[axis];
    return alike;
  }
};

class Gatherer {
 public:
  Gatherer(const Op& op, const Facts& facts)
      : op_(op), nest_(*op.as<Nest>()), facts_(facts), accesses_(footprint(op)) {}

  Gathered run() {
    if (!is_rectangular(nest_.dims, {}).refused()) find_terms();
    if (terms_.empty()) return {{}, op_};
    Draft gathers{op_.span()};
    const bool inlines = inline_terms(gathers);
    Draft start{op_.span()};
    Draft body{op_.span(), {}, nest_.body.locals()};
    for (const Op& op : nest_.body.ops())
      inlines ? drop_terms(op, body) : store_terms(op, start, body);
    const Op rest =
        op_.with_regions({without_dead_code(concatenate(start.region(), body.region()))});

    for (auto term = terms_.begin(); term != terms_.end(); ++term) {
      const auto is_beside = [&](const Summand& other) { return term->is_beside(other); };
      if (std::any_of(terms_.begin(), term, is_beside)) continue;
      std::vector<Summand> group;
      std::copy_if(term, terms_.end(), std::back_inserter(group), is_beside);
      gathers.add(gather(group));
    }
    if (inlines) return {gathers.region(), rest, {}, between_};
    return {{}, rest, gathers.region(), between_};
  }

 private:
  void find_terms() {
    std::map<Container, Expr> scalars;
    FlatSet<Container> written;
    const auto on_entry = [&](const Expr& value) -> std::optional<Expr> {
      bool is_known = true;
      Expr result = value.with_loads([&](const Memlet& element) {
        if (scalars.contains(element.container)) return scalars.at(element.container);
        is_known = is_known && !written.contains(element.container.root()) &&
                   !nest_.body.owns(element.container);
        return Expr(element);
      });
      is_known = is_known && result.cost() < 100 * most_inlined_cost &&
                 is_fixed(Op(Let{Symbol(""), result}, {}).effects().symbols);
      return is_known ? std::optional(result) : std::nullopt;
    };
    for (const Op& op : nest_.body.ops()) {
      const auto* tasklet = op.as<Tasklet>();
      std::optional<Expr> value = tasklet ? on_entry(tasklet->value) : std::nullopt;
      consider(op, value);
      const bool is_own = tasklet && tasklet->target.container.is_scalar() &&
                          nest_.body.owns(tasklet->target.container);
      if (is_own && value && tasklet->reduction)
        value = on_entry({*tasklet->reduction, {Expr(tasklet->target), tasklet->value}});
      for (const Container& changed : op.effects().writes) scalars.erase(changed);
      if (is_own && value) scalars.emplace(tasklet->target.container, *value);
      written.merge(op.effects().writes);
    }
    const std::vector<Summand> all = terms_;
    std::erase_if(terms_, [&](const Summand& term) {
      return std::ranges::none_of(all, [&](const Summand& other) {
        return term.is_beside(other) && (term.target() != other.target() ||
                                         std::ranges::any_of(other.motions, [](auto& motion) {
                                           return motion.second.wraps;
                                         }));
      });
    });
  }

  /// The costliest part that stands in every term.
  std::optional<Expr> common_part() const {
    std::optional<Expr> best;
    for (const Summand& term : terms_)
      term.value->holds([&](const Expr& part) {
        const auto has_it = [&](const Summand& other) {
          return other.value->holds([&](const Expr& e) { return e == part; });
        };
        if (part.cost() > (best ? best->cost() : most_inlined_cost / 2) &&
            std::ranges::all_of(terms_, has_it))
          best = part;
        return false;
      });
    return best;
  }

  /// Whether the gathers can compute the terms, perhaps with a part that `out` stores beforehand.
  bool inline_terms(Draft& out) {
    const auto reads_its_target = [](const Summand& term) {
      return term.value->holds([&](const Expr& e) {
        return e.load() && e.load()->container.root() == term.target().container.root();
      });
    };
    const auto is_cheap = [](const Summand& term) {
      return distinct_cost(*term.value) <= most_inlined_cost;
    };
    if (std::ranges::any_of(
            terms_, [&](const Summand& term) { return !term.value || reads_its_target(term); }))
      return false;
    if (std::ranges::all_of(terms_, is_cheap)) return true;
    const std::optional<Expr> common = common_part();
    if (!common) return false;
    const Memlet place = new_array(common->dtype());
    for (Summand& term : terms_)
      term.value = term.value->transform(
          [&](const Expr& part) { return part == *common ? Expr(place) : part; });
    if (!std::ranges::all_of(terms_, is_cheap)) return false;
    out.add(over(nest_.dims, {place, *common}, op_.span()));
    return true;
  }

  bool is_fixed(FlatSet<Symbol> symbols) const {
    for (const Dim& dim : nest_.dims) symbols.erase(dim.index);
    return op_.effects().symbols.includes(symbols);
  }

  void consider(const Op& op, const std::optional<Expr>& value) {
    if (op.as<Branch>())
      for (const Region& arm : op.regions())
        for (const Op& inner : arm.ops()) consider(inner, std::nullopt);
    const auto* sum = op.as<Tasklet>();
    if (!sum || sum->reduction != Prim::add ||
        !op_.effects().writes.contains(sum->target.container))
      return;
    const Memlet& target = sum->target;
    if (!std::ranges::all_of(target.index, [&](const Sym& s) { return is_fixed(s.symbols()); }))
      return;
    // It must not pass anything of its own iteration that reads or sets its element.
    const auto is_in_the_way = [&](Access other) {
      if (other.reduction || other.container().root() != target.container.root()) return false;
      for (const Dim& dim : nest_.dims) other.inner.erase(dim.index);
      return !facts_.refutes(meeting({target, Access::Mode::reduce, {}}, other));
    };
    if (auto motions = motions_of(target, nest_.dims, facts_);
        motions && std::ranges::none_of(accesses_, is_in_the_way))
      terms_.push_back({op, std::move(*motions), value});
  }

  Summand* term_for(const Op& op) {
    const auto found =
        std::ranges::find_if(terms_, [&](const Summand& term) { return term.sum.is(op); });
    return found == terms_.end() ? nullptr : &*found;
  }

  void drop_terms(const Op& op, Draft& body) {
    if (term_for(op) == nullptr) body.add(op);
  }

  Memlet new_array(DType dtype) {
    Shape shape;
    Index point;
    for (const Dim& dim : nest_.dims) {
      shape.push_back(facts_.simplify(max(dim.extent(), 0)));
      point.push_back(dim.index - dim.begin);
    }
    return {between_.emplace_back(Container::temporary("term", dtype, shape)), point};
  }

  /// Terms that differ by a constant factor share an array.
  Expr stored(const Expr& value, Draft& body) {
    if (value.is(Prim::neg)) return -stored(value.operand(0), body);
    if (value.is(Prim::mul) && value.operand(1).constant())
      return stored(value.operand(0), body) * value.operand(1);
    const auto known = std::ranges::find(stored_, value, &std::pair<Expr, Memlet>::first);
    if (known != stored_.end()) return Expr(known->second);
    const Memlet place = stored_.emplace_back(value, new_array(value.dtype())).second;
    body.add(Tasklet{place, value});
    return Expr(place);
  }

  void store_terms(const Op& op, Draft& start, Draft& body) {
    if (Summand* term = term_for(op)) {
      term->value = stored(op.as<Tasklet>()->value, body);
      return;
    }
    std::erase_if(stored_, [&](const auto& entry) {
      return entry.first.holds([&](const Expr& e) {
        return e.load() && op.effects().writes.contains(e.load()->container.root());
      });
    });
    body.add(Region({op}).transform([&](const Op& part) {
      Summand* term = term_for(part);
      if (term == nullptr) return part;
      const Memlet place = new_array(term->target().container.dtype());
      start.add(Tasklet{place, zero(place.container.dtype())});
      term->value = Expr(place);
      return part.with(Tasklet{place, part.as<Tasklet>()->value});
    }));
  }

  Dim hull(const std::vector<Summand>& group, int axis) const {
    const Sym& extent = group.front().target().container.shape()[axis];
    Interval all = group.front().motions.at(axis).reach;
    for (const Summand& term : group) {
      const Interval& reach = term.motions.at(axis).reach;
      all = {min(all.begin, reach.begin), max(all.end, reach.end)};
    }
    const auto is_near = [&](const Sym& margin) { return facts_.proves(margin <= widest_margin); };
    return {Symbol(nest_.dims[group.front().motions.at(axis).dim].index.name()),
            is_near(all.begin) ? 0 : facts_.simplify(max(all.begin, 0)),
            is_near(extent - all.end) ? extent : facts_.simplify(min(all.end, extent))};
  }

  Op gather(const std::vector<Summand>& group) const {
    Memlet target = group.front().target();
    std::vector<Dim> dims = nest_.dims;
    for (const auto& [axis, motion] : group.front().motions) {
      dims[motion.dim] = hull(group, axis);
      target.index[axis] = dims[motion.dim].index;
    }
    const Facts facts = facts_.with(dims);
    Draft body{op_.span()};
    const Memlet total = body.variable("sum", zero(target.container.dtype()));
    for (const Summand& term : group) {
      Remap source;
      Sym reaches = 1;
      for (const auto& [axis, motion] : term.motions) {
        const Sym& j = target.index[axis];
        source.set(nest_.dims[motion.dim].index, motion.inverse(j));
        for (const Sym& bound : {motion.reach.begin <= j, j < motion.reach.end})
          if (!facts.proves(bound)) reaches = reaches && bound;
      }
      const Op add(Tasklet{total, Expr(total) + source(*term.value)}, op_.span());
      body.add(guarded(reaches, Region({add}), facts, op_.span()));
    }
    body.add(Tasklet{target, Expr(total), Prim::add});
    return {Nest{Nest::Kind::map, dims, body.region()}, op_.span()};
  }

  const Op& op_;
  const Nest& nest_;
  const Facts& facts_;
  Footprint accesses_;
  std::vector<Summand> terms_;
  std::vector<Container> between_;
  std::vector<std::pair<Expr, Memlet>> stored_;
};

}  // namespace

Gathered gathered(const Op& nest, const Facts& facts) { return Gatherer(nest, facts).run(); }

}  // namespace triode::gradients
