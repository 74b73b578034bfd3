// Everything that a transformation needs.

#pragma once

#include <triode/analysis/aliases.hpp>
#include <triode/analysis/dependence.hpp>
#include <triode/analysis/liveness.hpp>
#include <triode/analysis/strictness.hpp>
#include <triode/ir/remap.hpp>
#include <triode/plugin/transformation.hpp>
