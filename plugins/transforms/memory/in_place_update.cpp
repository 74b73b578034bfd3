// Updates an array in place, saving only the rows and columns that every point reads.
//
//   map (i, j) { t[i, j] = A[i, j] + A[k, j] }; map (i, j) { A[i, j] = t[i, j] }
//   =>   map (j) { row[j] = A[k, j] }; map (i, j) { A[i, j] = A[i, j] + row[j] }

#include <triode/analysis/box.hpp>
#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

struct InPlaceUpdate {
  static constexpr auto name = "InPlaceUpdate";
  static constexpr auto help = "Saves what an update broadcasts, instead of computing it in a copy";
  static constexpr Phase phase = Phase::recognise;

  struct Match {
    Cursor map, update, back, copy;
    Containers between;

    const Tasklet& computed() const { return update.get<Tasklet>(); }
    const Tasklet& copied() const { return copy.get<Tasklet>(); }

    /// The saves, and last the update in place.
    Region rewritten() const {
      const std::vector<Dim>& dims = map.dims();
      std::vector<Op> ops;
      std::vector<Container> saved;
      const Expr value = computed().value.transform([&](const Expr& e) {
        if (!e.load() || !map.aliases().may_share(e.load()->container, copied().target.container))
          return e;
        std::vector<Dim> used = dims;
        std::erase_if(used, [&](const Dim& dim) { return !e.load()->uses(dim.index); });
        if (used.size() == dims.size() || !exists(*e.load(), map.facts().with(used))) return e;
        Shape shape;
        Index index;
        for (const Dim& dim : used) {
          shape.push_back(map.facts().simplify(max(dim.extent(), 0)));
          index.push_back(dim.index - dim.begin);
        }
        saved.push_back(Container::temporary(e.load()->container.name(), e.dtype(), shape));
        ops.push_back(over(used, Tasklet{{saved.back(), index}, e}, update->span()));
        return Expr(Memlet{saved.back(), index});
      });
      Remap same_point;
      for (std::size_t k = 0; k < dims.size(); ++k)
        same_point.set(back.dims()[k].index, dims[k].index);
      const Op store = copy->with(Tasklet{same_point(copied().target), value});
      ops.push_back(back->with(Nest{Nest::Kind::map, dims, Region({store})}));
      return Region(std::move(ops), std::move(saved));
    }
  };
  static auto pattern() {
    const auto copy_back =
        match::map(&Match::back).that(has_no_locals).only(match::copy(&Match::copy));
    return match::map(&Match::map)
        .that(has_no_locals)
        .that(has_rectangular_range)
        .only(match::assignment(&Match::update))
        .writes(match::temporary(&Match::between).not_updated_here().read_only_by(copy_back));
  }

  static Verdict check(const Match& m) {
    const Span& where = m.back->span();
    const Memlet& temporary = m.computed().target;
    const std::vector<Dim>& dims = m.map.dims();
    const std::vector<Dim>& again = m.back.dims();
    if (m.back.position() != m.map.position() + 1)
      return refuse(where, "'{}' is not just copied back", temporary.container);
    Remap same_point;
    bool same = dims.size() == again.size();
    for (std::size_t k = 0; same && k < dims.size(); ++k) {
      same = dims[k].begin == again[k].begin && dims[k].end == again[k].end;
      same_point.set(again[k].index, dims[k].index);
    }
    if (!same || same_point(m.copied().value) != Expr(temporary))
      return refuse(where, "this does not copy point for point");
    return iterations_independent(m.rewritten().ops().back(), m.map);
  }

  static void apply(const Match& m, Rewriter& rw) {
    rw.erase(m.map);
    rw.replace(m.back, m.rewritten());
  }
};

TRIODE_PLUGIN(InPlaceUpdate)

}  // namespace
