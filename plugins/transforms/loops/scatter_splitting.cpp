// Computes the places and the terms of a scatter a block at a time, in vectors. The scatter itself
// stays as it was.
//
//   loop (i in I) { let k = bin(x[i]); H[k] += f(w[i]) }
//   =>   loop (block) { map (i in block) { K[i] = bin(x[i]); T[i] = f(w[i]) }
//                       loop (i in block) { let k = K[i]; H[k] += T[i] } }

#include <triode/analysis/cost.hpp>
#include <triode/plugin.hpp>

#include "proved_bounds.hpp"

namespace {
using namespace triode;

class ScatterParts {
 public:
  static constexpr int block_points = 256;

  explicit ScatterParts(const Cursor& nest) : nest_(nest) {
    std::tie(blocks_, block_) = strip_mine(nest.dims().front(), block_points);
    const std::vector<Op>& ops = nest.body().ops();
    const auto first_late =
        std::ranges::find_if_not(ops, [&](const Op& op) { return is_early(op); });
    early_.assign(ops.begin(), first_late);
    std::vector<Op> rest(first_late, ops.end());
    for (Op& op : rest)
      if (op.as<Tasklet>())
        op = op.with_expressions([&](const Expr& e) { return with_terms_stored(e); });

    const Effects needs = Region(rest).effects();
    for (const Op& op : std::span(ops.begin(), first_late))
      if (const auto* let = op.as<Let>(); let && needs.symbols.contains(let->symbol))
        late_.push_back(op.with(Let{let->symbol, stored(Expr(Sym(let->symbol)))}));
    const Region prefix({ops.begin(), first_late});
    for (const Container& local : prefix.effects().writes)
      if (nest.body().owns(local) && needs.reads.contains(local))
        late_.emplace_back(Tasklet{{local}, stored(Expr(Memlet{local}))}, nest->span());
    late_.insert(late_.end(), rest.begin(), rest.end());
  }

  /// What moves to vectors, beyond storing it.
  int gain() const { return distinct_cost(Region(early_)) - 3 * static_cast<int>(buffers_.size()); }

  Op result() const {
    Nest scatter = nest_.get<Nest>();
    const Nest ahead{Nest::Kind::map, {block_}, scatter.body.with_ops(early_), "vector"};
    scatter = {scatter.kind, {block_}, scatter.body.with_ops(late_), "sequential", scatter.order};
    const Region body({Remap().refresh_definitions()(nest_->with(ahead)),
                       Remap().refresh_definitions()(nest_->with(scatter))},
                      buffers_);
    return nest_->with(Nest{scatter.kind, {blocks_}, body, "sequential", scatter.order});
  }

 private:
  bool is_early(const Op& op) const {
    const auto* tasklet = op.as<Tasklet>();
    return (tasklet ? nest_.body().owns(tasklet->target.container) || fills_own_element(*tasklet)
                    : op.as<Let>() != nullptr) &&
           !nest_.aliases().may_share(op.effects().reads, nest_->effects().writes);
  }

  /// As when the places are kept for a second scatter.
  bool fills_own_element(const Tasklet& store) const {
    const Container& array = store.target.container;
    const auto is_apart = [&](const Access& other) {
      return other.container() == array ? !other.anywhere && other.element == store.target
                                        : !nest_.aliases().may_share(other.container(), array);
    };
    return !store.reduction && !nest_->effects().raises && array.layout().order &&
           store.target.index == Index{block_.index} &&
           std::ranges::all_of(footprint(*nest_), is_apart);
  }

  Expr stored(const Expr& value) {
    const Memlet slot{
        buffers_.emplace_back(Container::temporary("ahead", value.dtype(), {block_points})),
        {block_.index - block_.begin}};
    early_.emplace_back(Tasklet{slot, value}, nest_->span());
    return Expr(slot);
  }

  /// Its largest parts that take some work, and need nothing that the scatter defines or checks.
  Expr with_terms_stored(const Expr& value) {
    constexpr int dear = 6;
    if (value.cost() < dear || value.kind() != Expr::Kind::apply) return value;
    const auto is_late = [&](const Expr& part) {
      const Memlet* element = part.load();
      if (element == nullptr)
        return part.symbolic() &&
               !nest_.body().effects().symbols.includes(part.symbolic()->symbols());
      return nest_.body().owns(element->container) ||
             nest_.aliases().may_share(FlatSet<Container>({element->container}),
                                       nest_->effects().writes) ||
             !transforms::exists_at_every_point(*element, nest_);
    };
    if (!value.holds(is_late)) return stored(value);
    std::vector<Expr> operands;
    for (const Expr& operand : value.operands()) operands.push_back(with_terms_stored(operand));
    return value.with_operands(operands);
  }

  const Cursor& nest_;
  Dim blocks_{Symbol(""), 0, 0};
  Dim block_ = blocks_;
  std::vector<Op> early_, late_;
  std::vector<Container> buffers_;
};

struct ScatterSplitting {
  static constexpr auto name = "ScatterSplitting";
  static constexpr auto help = "Computes a scatter's places and terms ahead of it, in vectors";
  static constexpr Phase phase{"scatter", Phase::finish, Phase::offload};

  struct Match {
    Cursor nest;
  };
  static auto pattern() {
    return match::op<Nest>(&Match::nest)
        .where([](const Op& op) {
          const Nest& nest = *op.as<Nest>();
          return nest.kind != Nest::Kind::map && nest.dims.size() == 1 &&
                 std::ranges::any_of(nest.body.ops(), [&](const Op& inner) {
                   return inner.as<Tasklet>() &&
                          !inner.as<Tasklet>()->target.is_fixed_by(nest.body.effects().symbols);
                 });
        })
        .that(holds_only("a tasklet, a let or a check", is_a<Tasklet, Let, Check>));
  }

  static Verdict check(const Match& m) {
    if (m.nest.get<Nest>().order == Nest::Order::pairwise)
      return refuse(m.nest->span(), "blocks would change the tree of its sums");
    if (!std::ranges::all_of(m.nest.body().locals(), &Container::is_scalar))
      return refuse(m.nest->span(), "its body has an array of its own");
    return legal;
  }

  static bool advise(const Match& m) {
    return !m.nest.dims().front().has_fewer_than(64) && !check(m).refused() &&
           ScatterParts(m.nest).gain() >= 6;
  }

  static void apply(const Match& m, Rewriter& rw) {
    rw.replace(m.nest, {ScatterParts(m.nest).result()});
  }
};

TRIODE_PLUGIN(ScatterSplitting)

}  // namespace
