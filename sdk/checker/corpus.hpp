// Programs that are not random.

#pragma once

#include <triode/ir/program.hpp>
#include <triode/plugin/registry.hpp>

namespace triode::detail {

/// The idioms in the folder `programs`.
std::vector<Program> bundled_programs();

/// The program with all the arguments of a written one's type and rank allowed to overlap it, if
/// that is anything new. The result need not be well defined.
std::optional<Program> with_overlaps(Program program);

/// A program whose library nodes no plugin provides cannot be run.
bool is_expandable(const Program& program, const Registry& registry);

/// Programs that are one call of a library node, with whatever plain operands its check accepts.
std::vector<Program> programs_calling(const std::string& node, const Registry& registry);

}  // namespace triode::detail
