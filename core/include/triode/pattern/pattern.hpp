// Patterns: small declared graphs of operations.
//
//   match::map(&Match::outer).only(match::map(&Match::inner))
//
// Each node names the member of a Match struct that receives its cursor. Matches come in program
// order of the first node, then of the second, and so on.

#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <triode/ir/cursor.hpp>
#include <triode/pattern/terms.hpp>

namespace triode {

/// The cursors of one match, in the order in which the pattern declares its nodes.
using Site = std::vector<Cursor>;

/// A pattern without its Match type.
struct PatternGraph {
  enum class Relation : std::uint8_t {
    only,   ///< The whole body of the other.
    child,  ///< Directly in a region of the other.
    fed,    ///< Reads what the other writes.
    next,   ///< The first such operation after the other.
  };

  struct Node {
    std::function<bool(const Op&)> accepts;
    /// The first node has no relation; each later one has one to an earlier node.
    std::size_t other = 0;
    Relation relation = Relation::only;
  };

  std::vector<Node> nodes;
  /// The first node must be the first operation of the program.
  bool at_start = false;

  /// The matches whose first node is `anchor`.
  std::vector<Site> matches_at(const Cursor& anchor) const;
  std::vector<Site> matches(const Program& program) const;
};

/// Visits each operation, and then those inside it.
void walk(const std::vector<Cursor>& cursors, const std::function<void(const Cursor&)>& visit);

template <class Match>
class Pattern {
 public:
  using Relation = PatternGraph::Relation;

  Pattern(Cursor Match::*member, std::function<bool(const Op&)> accepts)
      : graph_{{{std::move(accepts)}}}, members_{member} {}

  Pattern only(const Pattern& body) const { return relate(Relation::only, body); }
  Pattern containing(const Pattern& child) const { return relate(Relation::child, child); }
  Pattern feeding(const Pattern& consumer) const { return relate(Relation::fed, consumer); }
  Pattern followed_by(const Pattern& next) const { return relate(Relation::next, next); }

  Pattern where(const std::function<bool(const Op&)>& test) const {
    Pattern result = *this;
    auto& accepts = result.graph_.nodes.front().accepts;
    accepts = [kind = accepts, test](const Op& op) { return kind(op) && test(op); };
    return result;
  }

  /// The term is part of an expression that the operation itself evaluates.
  Pattern computing(const match::Term& term) const {
    return where([term](const Op& op) {
      return std::ranges::any_of(op.expressions(),
                                 [&](const Expr& e) { return term.occurs_in(e); });
    });
  }

  Pattern at_start() const {
    Pattern result = *this;
    result.graph_.at_start = true;
    return result;
  }

  const PatternGraph& graph() const { return graph_; }

  Match bind(const Site& site) const {
    Match match;
    for (std::size_t k = 0; k < members_.size(); ++k) match.*members_[k] = site.at(k);
    return match;
  }

 private:
  Pattern relate(Relation relation, Pattern part) const {
    Pattern result = *this;
    for (PatternGraph::Node& node : part.graph_.nodes) node.other += members_.size();
    part.graph_.nodes.front().other = 0;
    part.graph_.nodes.front().relation = relation;
    for (const auto& node : part.graph_.nodes) result.graph_.nodes.push_back(node);
    for (const auto& member : part.members_) result.members_.push_back(member);
    return result;
  }

  PatternGraph graph_;
  std::vector<Cursor Match::*> members_;
};

namespace match {

/// An operation of one of the given types, or of any type if none is given.
template <class... Kinds, class Match>
Pattern<Match> op(Cursor Match::*member) {
  return {member, [](const Op& o) { return (o.as<Kinds>() || ... || (sizeof...(Kinds) == 0)); }};
}

template <class Match>
Pattern<Match> map(Cursor Match::*member) {
  return {member, [](const Op& o) { return o.as(Nest::Kind::map) != nullptr; }};
}

template <class Match>
Pattern<Match> reduce(Cursor Match::*member) {
  return {member, [](const Op& o) { return o.as(Nest::Kind::reduce) != nullptr; }};
}

template <class Match>
Pattern<Match> loop(Cursor Match::*member) {
  return {member, [](const Op& o) { return o.as(Nest::Kind::loop) != nullptr; }};
}

/// A map or a reduce.
template <class Match>
Pattern<Match> unordered(Cursor Match::*member) {
  return {member, is_unordered};
}

}  // namespace match
}  // namespace triode
