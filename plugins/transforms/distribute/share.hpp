// One rank's share of a statement, with its communication.
//
//   fetch what is far; clear what will be merged
//   send what is near the edges
//   run the points that need none of that
//   for each edge { receive; run its points }
//   merge; keep the rank's own part of each copy that was written

#pragma once

#include <triode/analysis/box.hpp>

#include "plan.hpp"

namespace triode::distribute {

/// A rank, and the storage that it has of each divided array.
struct Shards {
  Mesh mesh;
  Symbol rank;
  Divisions divisions;
  std::map<Container, Container> storage{};
};

/// Combines the ranks' values along some axes of the mesh. Reports show `array` and `purpose`.
inline Call all_reduce(const Mesh& mesh, const std::vector<int>& along, Prim reduction,
                       const Window& own, const Window& total, const Container& array,
                       const std::string& purpose) {
  return {"all_reduce",
          {own},
          {total},
          {{"array", array.name()},
           {"purpose", purpose},
           {"reduction", to_string(reduction)},
           {"mesh", join(mesh.sides(), " ")},
           {"along", join(along, " ")}},
          true};
}

/// For an axis of the mesh and a rank, positions well inside its block.
using Core = std::function<Interval(int, const Sym&)>;

/// It leaves out the points of the core, if there is one.
Region share_of(const Statement& statement, const Plan& plan, const Shards& shards,
                const Facts& facts, const Core& core = {});

/// Those points alone, which must touch only what the rank holds.
Region core_of(const Statement& statement, const Plan& plan, const Shards& shards,
               const Core& core);

}  // namespace triode::distribute
