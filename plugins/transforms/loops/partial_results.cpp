// Lets threads share a reduction into arrays, such as a histogram: each part of the range adds to
// copies of its own, which are then combined in order.
//
//   reduce (i in I) { H[k] += x }
//   =>   map (p in 0:parts) { h = 0; reduce (i in part p of I) { h[k] += x }; partial[p] = h }
//        reduce (p in 0:parts) { map (k) { H[k] += partial[p, k] } }
//
// The number of parts follows from the sizes alone, and so does the result. Where the copies would
// cost more than they save, the original runs instead.

#include <triode/analysis/cost.hpp>
#include <triode/analysis/isolation.hpp>
#include <triode/analysis/machine.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

/// A part must do this much work, and `work_per_element` more for each element that it copies.
int least_work() { return 2 * machine().thread_grain; }
constexpr int work_per_element = 128;
/// Two parts are worth more than that if nothing inside could use the threads instead.
constexpr int work_per_element_of_two = 16;

struct PartialResults {
  static constexpr auto name = "PartialResults";
  static constexpr auto help = "Splits a reduction into arrays into parts that threads can share";
  static constexpr Phase phase = Phase::finish;

  struct Match {
    Cursor reduce;

    const Dim& split() const { return reduce.dims().front(); }

    /// Those in which different points of the first dimension may meet.
    std::map<Container, Prim> totals() const {
      const Footprint accesses = footprint(*reduce);
      std::map<Container, Prim> found;
      for (const Access& a : accesses)
        if (a.reduction && !found.contains(a.container()) &&
            independent({a}, accesses, reduce, !equal(split().index, split().index.twin()))
                .refused())
          found.emplace(a.container(), *a.reduction);
      return found;
    }
  };
  static auto pattern() { return match::reduce(&Match::reduce).that(is_outside_maps); }

  struct Params {
    int parts = 0;
  };
  static constexpr auto params = std::tuple{
      param("parts", &Params::parts, "how many; 0 chooses up to 64 from the sizes").at_least(0)};

  static Verdict check(const Match& m, const Params&) {
    const Span& where = m.reduce->span();
    const std::map<Container, Prim> totals = m.totals();
    if (std::ranges::none_of(totals, [](const auto& total) { return total.first.rank() > 0; }))
      return refuse(where, "its iterations do not meet in an array");
    for (const Access& access : footprint(*m.reduce)) {
      const auto total = totals.find(access.container());
      if (total == totals.end()) continue;
      const DType dtype = total->first.dtype();
      if (access.reduction != total->second)
        return refuse(access.span, "'{}' is also used otherwise", total->first);
      if (rounds(total->second, dtype) && total->second == Prim::mul)
        return refuse(access.span, "this must keep its order");
    }
    for (const auto& [total, prim] : totals)
      for (const Container& other : m.reduce->effects().touched())
        if (other != total && m.reduce.aliases().may_share(other, total))
          return refuse(where, "'{}' may share memory with '{}'", total, other);
    return regroups(m.reduce);
  }

  static bool advise(const Match& m) {
    const auto is_array = [](const Container& c) { return c.rank() > 0; };
    const std::optional<Scalar> known = work(*m.reduce).constant();
    return m.reduce.get<Nest>().schedule.empty() && !is_shared_out(m.reduce) &&
           std::ranges::any_of(m.reduce->effects().writes, is_array) &&
           !m.reduce.facts().proves(m.split().extent() < 16) &&
           (!known || known->real >= 2 * least_work());
  }

  static void apply(const Match& m, const Params& p, Rewriter& rw) {
    const Span& span = m.reduce->span();
    const Symbol count("parts");
    const Dim part{Symbol("part"), 0, count};
    std::vector<Op> steps;
    std::vector<Op> saves;
    std::vector<Op> merges;
    std::vector<Container> copies;
    std::vector<Container> partials;
    Remap redirect;
    Sym elements = 0;
    for (const auto& [total, prim] : m.totals()) {
      Shape shape = total.shape();
      elements = elements + product(shape);
      const Window all = whole(total);
      const Layout layout = total.layout().order ? total.layout() : Layout::dense(shape);
      const Memlet copy{{Container::Role::temporary, total.name(), total.dtype(), layout},
                        all.memlet.index};
      shape.insert(shape.begin(), count);
      Memlet partial{Container::temporary(total.name() + "_parts", total.dtype(), shape),
                     copy.index};
      partial.index.insert(partial.index.begin(), part.index);
      steps.push_back(over(all.dims, Tasklet{copy, neutral(prim, total.dtype())}, span));
      saves.push_back(over(all.dims, Tasklet{partial, Expr(copy)}, span));
      merges.push_back(over(all.dims, Tasklet{all.memlet, Expr(partial), prim}, span));
      copies.push_back(copy.container);
      partials.push_back(partial.container);
      redirect.set(total, copy.container);
    }

    Nest some = *redirect.refresh_definitions()(*m.reduce).as<Nest>();
    const Sym extent = m.split().extent();
    some.dims.front().begin = m.split().begin + floor_div(extent * part.index, count);
    some.dims.front().end = m.split().begin + floor_div(extent * (part.index + Sym(1)), count);
    steps.push_back(m.reduce->with(some));
    steps.insert(steps.end(), saves.begin(), saves.end());
    const Region shared(
        {m.reduce->with(Nest{Nest::Kind::map, {part}, Region(steps, copies)}),
         Op(Nest{Nest::Kind::reduce, {part}, Region(merges), "sequential", Nest::Order::open},
            span)},
        partials);
    Nest alone = m.reduce.get<Nest>();
    alone.schedule = "sequential";
    const Symbol effort("effort");
    const auto paid_at = [&](int rate) {
      return floor_div(effort, least_work() + rate * elements);
    };
    Sym affordable = paid_at(work_per_element);
    if (std::ranges::none_of(alone.body.ops(), is_a<Nest>))
      affordable = max(affordable, min(paid_at(work_per_element_of_two), 2));
    const Sym chosen = p.parts > 0 ? p.parts : 2 * floor_div(min(min(affordable, extent), 64), 2);
    const Branch choice{Expr::condition(count > Sym(1) && extent > 0), shared,
                        Region({m.reduce->with(alone)})};
    std::vector<Op> ops{Op(Let{count, Expr(chosen)}, span), m.reduce->with(choice)};
    if (p.parts == 0) ops.emplace(ops.begin(), Let{effort, work(*m.reduce).cast(DType::i64)}, span);
    rw.replace(m.reduce, ops);
  }
};

TRIODE_PLUGIN(PartialResults)

}  // namespace
