#include "shrinker.hpp"

#include <triode/ir/remap.hpp>
#include <triode/ir/rewriter.hpp>
#include <triode/pattern/pattern.hpp>

namespace triode::detail {
namespace {

/// Each differs from `expr` in one place.
std::vector<Expr> simpler(const Expr& expr) {
  std::vector<Expr> found;
  if (expr.constant()) return found;
  for (const Expr& operand : expr.operands())
    if (operand.dtype() == expr.dtype()) found.push_back(operand);
  found.push_back(Expr::number(1, expr.dtype()));
  for (std::size_t k = 0; k < expr.operands().size() && !expr.is(Prim::cast); ++k) {
    for (const Expr& part : simpler(expr.operand(k))) {
      std::vector<Expr> operands(expr.operands().begin(), expr.operands().end());
      operands[k] = part;
      found.push_back(expr.with_operands(std::move(operands)));
    }
  }
  return found;
}

/// What might take the place of `op`, the boldest first.
std::vector<Region> replacements(const Op& op) {
  std::vector<Region> found{Region()};
  const auto offer = [&](Op::Variant what) { found.push_back(Region({op.with(std::move(what))})); };
  if (!op.as<Nest>())
    for (const Region& inner : op.regions()) found.push_back(inner);
  if (const auto* nest = op.as<Nest>()) {
    for (std::size_t k = 0; k < nest->dims.size(); ++k) {
      Nest fewer = *nest;
      fewer.dims.erase(fewer.dims.begin() + k);
      Remap first;
      first.set(nest->dims[k].index, nest->dims[k].begin);
      found.push_back(first(fewer.dims.empty() ? nest->body : Region({op.with(fewer)})));
    }
  }
  if (const auto* branch = op.as<Branch>()) {
    if (!branch->otherwise.empty()) offer(Branch{branch->condition, branch->then});
    for (const Expr& test : simpler(branch->condition))
      offer(Branch{test, branch->then, branch->otherwise});
  }
  if (const auto* tasklet = op.as<Tasklet>())
    for (const Expr& value : simpler(tasklet->value))
      offer(Tasklet{tasklet->target, value, tasklet->reduction});
  if (const auto* results = op.as<Return>(); results && results->items.size() > 1)
    for (const Return::Item& item : results->items)
      if (item.length == 0) offer(Return{{item}});
  return found;
}

class Shrinker {
 public:
  Shrinker(Program start, const std::function<bool(const Program&)>& keeps)
      : program(std::move(start)), keeps_(keeps) {}

  Program program;

  bool shrink_body() {
    bool changed = false;
    for (std::size_t k = 0;;) {
      std::vector<Cursor> cursors;
      walk(Cursor::roots(program), [&](const Cursor& at) { cursors.push_back(at); });
      if (k >= cursors.size()) return changed;
      if (shrink_at(cursors[k])) {
        changed = true;
      } else {
        ++k;
      }
    }
  }

  bool shrink_signature() {
    const std::string before = print(program);
    drop_each(&Program::functions);
    drop_each(&Program::overlaps);
    drop_each(&Program::requirements);
    if (program.strict) edit([](Program& p) { p.strict = false; });
    for (const Parameter& parameter : std::vector(program.parameters))
      if (const auto* array = std::get_if<Container>(&parameter)) make_row_major(*array);
    // Arrays go first, which frees the symbols of their shapes for the second round.
    for (int round = 0; round < 2; ++round) drop_each(&Program::parameters);
    return print(program) != before;
  }

 private:
  /// Takes what `make` gives, if it is valid and keeps the property.
  template <class Make>
  bool attempt(Make make) {
    Program candidate;
    try {
      candidate = make();
      verify(candidate);
    } catch (const Error&) {
      return false;
    }
    const auto stray = [&](const std::pair<Container, Container>& pair) {
      return std::ranges::count(candidate.parameters, Parameter(pair.first)) == 0 ||
             std::ranges::count(candidate.parameters, Parameter(pair.second)) == 0;
    };
    if (std::ranges::any_of(candidate.overlaps, stray) || !keeps_(candidate)) return false;
    program = std::move(candidate);
    return true;
  }

  template <class Change>
  bool edit(Change change) {
    return attempt([&] {
      Program changed = program;
      change(changed);
      return changed;
    });
  }

  template <class Item>
  void drop_each(std::vector<Item> Program::*list) {
    for (std::size_t k = (program.*list).size(); k-- > 0;)
      edit([&](Program& p) { (p.*list).erase((p.*list).begin() + k); });
  }

  void make_row_major(const Container& array) {
    const Layout plain = Layout::dense(array.shape());
    if (array.layout() == plain) return;
    attempt([&] {
      return Remap().set(array, {array.role(), array.name(), array.dtype(), plain})(program);
    });
  }

  bool shrink_at(const Cursor& at) {
    const auto rewrite = [&](const auto& change) {
      return attempt([&] {
        Rewriter rewriter(at.program());
        change(rewriter);
        return rewriter.commit();
      });
    };
    for (const Region& region : replacements(*at))
      if (rewrite([&](Rewriter& rw) { rw.replace(at, region); })) return true;
    const auto* let = at->as<Let>();
    return let != nullptr && rewrite([&](Rewriter& rw) {
             const Sym value = let->value.symbolic() ? *let->value.symbolic() : 0;
             rw.replace_region(at,
                               Remap().set(let->symbol, value)(at.region().without(at.position())));
           });
  }

  const std::function<bool(const Program&)>& keeps_;
};

}  // namespace

Program shrink(Program program, const std::function<bool(const Program&)>& keeps) {
  Shrinker shrinker(std::move(program), keeps);
  while (shrinker.shrink_body() || shrinker.shrink_signature()) {
  }
  return shrinker.program;
}

}  // namespace triode::detail
