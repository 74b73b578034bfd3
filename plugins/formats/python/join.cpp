#include "join.hpp"

namespace triode::python {

void Join::arrive(Bindings values) {
  tracer_.settle();
  paths_.push_back({tracer_.gap(), std::move(values)});
}

NameSet Join::widen() {
  NameSet changed;
  for (const Path& path : paths_) {
    tracer_.resume(path.gap, [&] {
      for (const auto& [name, value] : path.values)
        if (slots[name].widen(value, horizon, tracer_)) changed.insert(name);
    });
  }
  return changed;
}

void Join::declare(const NameSet& names) {
  for (const std::string& name : names)
    if (declared_.insert(name).second)
      slots[name].declare(name.empty() ? tracer_.hint : name, tracer_);
}

void Join::forget_after(std::size_t count) {
  paths_.resize(count);
  declared_.clear();
}

void Join::connect() {
  for (const Path& path : paths_) {
    tracer_.resume(path.gap, [&] {
      Transfer transfer;
      for (const auto& [name, value] : path.values) slots.at(name).store(value, tracer_, transfer);
      transfer.emit(tracer_);
    });
  }
}

Value Join::load(const std::string& name) const { return slots.at(name).load(tracer_); }

Bindings Join::load() const {
  Bindings result;
  for (const auto& [name, slot] : slots) result[name] = slot.load(tracer_);
  return result;
}

Bindings Join::merge() {
  declare(widen());
  connect();
  return load();
}

}  // namespace triode::python
