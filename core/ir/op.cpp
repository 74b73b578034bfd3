#include <triode/ir/op.hpp>

#include <array>

#include "effects.hpp"

namespace triode {
namespace {

/// Prefers a destination that outlives the operation, which is the name that the user wrote.
std::string default_label(const Op::Variant& what) {
  const auto last_in = [](const Region& region, const char* otherwise) -> std::string {
    for (auto op = region.ops().rbegin(); op != region.ops().rend(); ++op)
      if (op->effects().writes.intersects(region.effects().writes))
        return op->label().substr(0, op->label().find('#'));
    return otherwise;
  };
  return std::visit(
      Overloaded{
          [](const Tasklet& t) { return t.target.container.name(); },
          [](const Let& let) { return let.symbol.name(); },
          [](const Check&) { return std::string("check"); },
          [](const Call& call) {
            return call.outputs.empty() ? call.kind : call.outputs.front().memlet.container.name();
          },
          [](const Invoke& invoke) { return invoke.function; },
          [&](const Nest& nest) {
            if (nest.kind != Nest::Kind::loop || nest.dims.empty())
              return last_in(nest.body, "map");
            return "for_" + nest.dims.front().index.name();
          },
          [](const While&) { return std::string("while"); },
          [](const Branch&) { return std::string("if"); },
          [](const Exit&) { return std::string("exit"); },
          [](const Carry&) { return std::string("carry"); },
          [](const Return&) { return std::string("return"); },
      },
      what);
}

/// Calls `visit` on each expression of `what`, which may be const or not.
template <class What, class Visit>
void each_expression(What& what, Visit visit) {
  if (auto* tasklet = std::get_if<Tasklet>(&what)) visit(tasklet->value);
  if (auto* let = std::get_if<Let>(&what)) visit(let->value);
  if (auto* branch = std::get_if<Branch>(&what)) visit(branch->condition);
  if (auto* check = std::get_if<Check>(&what)) {
    visit(check->condition);
    for (auto& value : check->values) visit(value);
  }
  if (auto* invoke = std::get_if<Invoke>(&what))
    for (auto& operand : invoke->operands)
      if (operand.value) visit(*operand.value);
  if (auto* results = std::get_if<Return>(&what))
    for (auto& item : results->items)
      if (item.scalar) visit(*item.scalar);
}

}  // namespace

std::string to_string(Nest::Kind kind) {
  if (kind == Nest::Kind::loop) return "loop";
  return kind == Nest::Kind::map ? "map" : "reduce";
}

std::string to_string(Nest::Order order) {
  constexpr std::array names{"fixed", "library", "pairwise", "open"};
  return names.at(static_cast<std::size_t>(order));
}

FlatSet<Container> Effects::touched() const {
  FlatSet<Container> all = reads;
  all.merge(writes);
  return all;
}

struct Op::Data {
  Variant what;
  Span span;
  std::string label;
  Effects effects{};
};

Op::Op(Variant what, Span span, std::string label) {
  if (label.empty()) label = default_label(what);
  each_expression(what, [&](Expr& e) { e = e.from(span); });
  const auto data =
      std::make_shared<Data>(Data{std::move(what), std::move(span), std::move(label)});
  data_ = data;
  data->effects = detail::derive_effects(*this);
}

const Op::Variant& Op::what() const { return data_->what; }
const Span& Op::span() const { return data_->span; }
const std::string& Op::label() const { return data_->label; }
const Effects& Op::effects() const { return data_->effects; }

const Nest* Op::as(Nest::Kind kind) const {
  const auto* nest = as<Nest>();
  return nest && nest->kind == kind ? nest : nullptr;
}

std::vector<Region> Op::regions() const {
  if (const auto* nest = as<Nest>()) return {nest->body};
  if (const auto* loop = as<While>()) return {loop->body};
  if (const auto* branch = as<Branch>()) return {branch->then, branch->otherwise};
  return {};
}

Op Op::with_regions(std::vector<Region> regions) const {
  if (const auto* nest = as<Nest>())
    return with(
        Nest{nest->kind, nest->dims, regions.at(0), nest->schedule, nest->order, nest->options});
  if (as<While>()) return with(While{regions.at(0)});
  if (const auto* branch = as<Branch>())
    return with(Branch{branch->condition, regions.at(0), regions.at(1)});
  return *this;
}

Op Op::with_each_region(const std::function<Region(const Region&)>& change) const {
  std::vector<Region> changed = regions();
  for (Region& region : changed) region = change(region);
  return with_regions(std::move(changed));
}

std::vector<Expr> Op::expressions() const {
  std::vector<Expr> found;
  each_expression(what(), [&](const Expr& e) { found.push_back(e); });
  return found;
}

bool Op::loads(const Container& container) const {
  bool found = false;
  each_expression(what(), [&](const Expr& e) {
    e.each_load([&](const Memlet& element) { found = found || element.container == container; });
  });
  return found;
}

Op Op::with_label(std::string label) const {
  Op result = *this;
  result.data_ = std::make_shared<const Data>(Data{what(), span(), std::move(label), effects()});
  return result;
}

Op Op::with_expressions(const std::function<Expr(const Expr&)>& change) const {
  Variant changed = what();
  each_expression(changed, [&](Expr& e) { e = change(e); });
  return with(std::move(changed));
}

Op Op::with_elements(const std::function<Memlet(const Memlet&)>& change) const {
  Variant changed = what();
  each_expression(changed, [&](Expr& e) {
    e = e.with_loads([&](const Memlet& element) { return Expr(change(element)); });
  });
  if (auto* tasklet = std::get_if<Tasklet>(&changed)) tasklet->target = change(tasklet->target);
  return with(std::move(changed));
}

void walk(const Op& op, const std::function<void(const Op&)>& visit) {
  visit(op);
  for (const Region& region : op.regions()) walk(region, visit);
}

void walk(const Region& region, const std::function<void(const Op&)>& visit) {
  for (const Op& op : region.ops()) walk(op, visit);
}

bool holds(const Op& op, const std::function<bool(const Op&)>& test) {
  return test(op) ||
         std::ranges::any_of(op.regions(), [&](const Region& inner) { return holds(inner, test); });
}

bool holds(const Region& region, const std::function<bool(const Op&)>& test) {
  return std::ranges::any_of(region.ops(), [&](const Op& op) { return holds(op, test); });
}

bool calls_touch(const Op& op, const Container& container) {
  if (!op.effects().raises || !op.effects().touches(container)) return false;
  return is_call(op) || std::ranges::any_of(op.regions(), [&](const Region& region) {
           return std::ranges::any_of(region.users(container), [&](int position) {
             return calls_touch(region.ops()[position], container);
           });
         });
}

}  // namespace triode
