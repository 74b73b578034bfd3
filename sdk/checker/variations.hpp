// Arguments to try a transformation with, guessed from its parameters' types and help.

#pragma once

#include <triode/plugin/recipe.hpp>

#include <triode/trials/random.hpp>

namespace triode::detail {

/// The defaults, what it advises, and up to `count` others that it takes as valid.
std::vector<Arguments> variations(const Rule& rule, const Site& site, int count, Random& random);

}  // namespace triode::detail
