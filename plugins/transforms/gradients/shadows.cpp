#include "shadows.hpp"

namespace triode::gradients {

Shadows::Shadows(const Region& region) {
  walk(region, [&](const Op& op) {
    if (op.regions().empty()) exposed_.merge(op.effects().exposed);
  });
}

Container Shadows::operator()(const Container& original) {
  if (const auto origin = origins_.find(original); origin != origins_.end())
    return (*this)(origin->second.container);
  if (const auto known = shadows_.find(original); known != shadows_.end()) return known->second;
  const std::string name = "d_" + original.name();
  const DType dtype = derivative_type(original.dtype());
  if (original.base()) {
    set(original, Container::view(name, dtype, original.layout(), (*this)(*original.base()),
                                  original.offset()));
  } else if (original.role() == Container::Role::carried) {
    carry(original);
  } else {
    set(original, Draft().like(original, name, dtype, exposed_.contains(original)));
  }
  return shadows_.at(original);
}

Memlet Shadows::operator()(const Memlet& element) {
  const auto origin = origins_.find(element.container);
  if (origin == origins_.end()) return {(*this)(element.container), element.index};
  const auto& [container, index] = origin->second;
  return (*this)(Memlet{container, index ? index(element.index) : element.index});
}

void Shadows::set(const Container& original, const Container& shadow) {
  shadows_.emplace(original, shadow);
}

void Shadows::carry(const Container& original) {
  set(original, {Container::Role::carried, "d_" + original.name(),
                 derivative_type(original.dtype()), original.layout()});
}

void Shadows::share(const Container& copy, const Container& original,
                    std::function<Index(const Index&)> index) {
  if (copy != original) origins_.emplace(copy, Origin{original, std::move(index)});
}

std::optional<Container> Shadows::declare(const Container& original, Draft& out) const {
  const auto known = shadows_.find(original);
  if (known == shadows_.end() || known->second.role() == Container::Role::argument)
    return std::nullopt;
  if (!original.base() && known->second.base()) out.declare(known->second.root());
  return out.declare(known->second);
}

Container Shadows::storage_for(const Container& shadow, Draft& out) {
  return out.like(shadow, shadow.name(), shadow.dtype(), true);
}

}  // namespace triode::gradients
