// One rank's share of a statement, with its communication.
//
//   fetch what is far; clear what will be merged
//   send what is near the edges
//   run the points that need none of that
//   for each edge { receive; run its points }
//   merge; keep the rank's own part of each copy that was written

#pragma once

#include "plan.hpp"

namespace triode::distribute {

/// A rank, and the storage that it has of each divided array.
struct Shards {
  Mesh mesh;
  Symbol rank;
  Divisions divisions;
  std::map<Container, Container> storage{};
};

Region share_of(const Statement& statement, const Plan& plan, const Shards& shards,
                const Facts& facts);

}  // namespace triode::distribute
