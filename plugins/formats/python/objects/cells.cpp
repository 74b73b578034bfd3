// Cells: the items of dicts, objects and lists that are assigned in a loop or depending on data.
//
// A cell takes part in every join that is younger than it, as a variable would, under a name that
// no variable has. Its container stays one and the same, so every alias sees what it holds.

#include "../evaluator/evaluator.hpp"
#include "classes.hpp"
#include "lists.hpp"

namespace triode::python {

bool is_cell(const std::string& name) { return name.find('#') != std::string::npos; }

const Lists::MadeList* Lists::with_cells(const Value& value) const {
  const auto* sequence = (dict_of(value) ? dict_of(value)->values : value).as<Sequence>();
  const auto made = sequence && !holders_.empty() ? lists_.find(sequence->items) : lists_.end();
  return made != lists_.end() && made->second.has_cells ? &made->second : nullptr;
}

bool Lists::keeps_identity(const Value& value, const Horizon& horizon) const {
  const MadeList* made = with_cells(value);
  return made && horizon.sees(made->born);
}

Bindings Lists::cells(const Horizon& horizon) const {
  Bindings values;
  for (std::size_t number = 0; number < holders_.size(); ++number) {
    const Value& holder = holders_[number];
    if (!keeps_identity(holder, horizon)) continue;
    const std::vector<Value>& items = *parts_of(holder);
    for (std::size_t k = 0; k < items.size(); ++k)
      values[format("{}#{}#{}", holder.items() ? "item" : dict_of(holder)->keys[k], number, k)] =
          items[k];
  }
  return values;
}

Bindings Lists::store_cells(Bindings values) {
  std::erase_if(values, [&](const auto& entry) {
    const std::string& name = entry.first;
    if (!is_cell(name)) return false;
    const std::size_t last = name.rfind('#');
    const Value& holder = holders_.at(std::stoul(name.substr(name.rfind('#', last - 1) + 1)));
    const Value& list = holder.items() ? holder : dict_of(holder)->values;
    list.as<Sequence>()->items->at(std::stoul(name.substr(last + 1))) = entry.second;
    return true;
  });
  return values;
}

Value Lists::snapshot(const Value& value, const Horizon& horizon) {
  if (const auto* maybe = value.as<MaybeNone>())
    return make_object<MaybeNone>(maybe->present, snapshot(maybe->value, horizon));
  if (const auto* maybe = value.as<MaybeBound>())
    return make_object<MaybeBound>(maybe->bound, snapshot(maybe->value, horizon));
  const std::vector<Value>* parts = parts_of(value);
  if (parts == nullptr || holders_.empty() || keeps_identity(value, horizon)) return value;
  std::vector<Value> now;
  for (const Value& part : *parts) now.push_back(snapshot(part, horizon));
  if (!with_cells(value) && std::ranges::equal(now, *parts, identical)) return value;
  if (!with_cells(value)) seal(value);
  return e_.classes().rebuild(value, std::move(now));
}

}  // namespace triode::python
