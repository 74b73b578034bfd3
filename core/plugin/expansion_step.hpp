// An expansion as a transformation, so that choosing one is a step like any other.

#pragma once

#include <triode/plugin/library.hpp>
#include <triode/plugin/transformation.hpp>

namespace triode::detail {

bool serves_a_backend(const Expansion& expansion, const Call& call, const Registry& registry);

/// The registry must outlive it.
std::shared_ptr<const Transformation> expansion_step(const std::string& name,
                                                     const Registry& registry);

}  // namespace triode::detail
