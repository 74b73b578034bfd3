#include <triode/ir/names.hpp>

namespace triode {

std::string Names::fresh(const std::string& hint) {
  const std::string stem = legalise_(hint);
  std::string name = stem;
  for (int ordinal = 2; !taken_.insert(name).second; ++ordinal)
    name = stem + "_" + std::to_string(ordinal);
  stack_.push_back(name);
  return name;
}

const std::string& Names::define(const Symbol& symbol) {
  return symbols_[symbol] = fresh(symbol.name());
}

const std::string& Names::define(const Container& container) {
  return containers_[container] = fresh(container.name());
}

const std::string& Names::operator()(const Symbol& symbol) const {
  const auto found = symbols_.find(symbol);
  return found == symbols_.end() ? symbol.name() : found->second;
}

const std::string& Names::operator()(const Container& container) const {
  const auto found = containers_.find(container);
  return found == containers_.end() ? container.name() : found->second;
}

Names::Scope::~Scope() {
  for (; names_.stack_.size() > mark_; names_.stack_.pop_back())
    names_.taken_.erase(names_.stack_.back());
}

}  // namespace triode
