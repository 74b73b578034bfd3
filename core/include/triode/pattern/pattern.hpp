// Patterns: small declared graphs of operations, and of the containers between them.
//
//   match::map(&Match::outer).only(match::map(&Match::inner))
//   match::map(&Match::producer)
//       .writes(match::temporary(&Match::between).read_only_by(match::map(&Match::consumer)))
//
// Each node names the member of a Match struct that receives its cursor or its containers. Matches
// come in program order of the first operation, then of the second, and so on.
//
// The operations and their relations decide what is a match. Its containers, and the shape that is
// required of each operation, decide whether it is refused before the transformation's own check.

#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <triode/pattern/containers.hpp>
#include <triode/pattern/shapes.hpp>
#include <triode/pattern/terms.hpp>

namespace triode {

/// A pattern without its Match type.
struct PatternGraph {
  enum class Relation : std::uint8_t {
    only,      ///< The whole body of the other.
    first,     ///< It begins the other's first region,
    last,      ///< or ends it.
    parent,    ///< The other is directly in one of its regions.
    adjacent,  ///< Just after the other.
    child,     ///< Directly in a region of the other.
    fed,       ///< Reads what the other writes.
    feeds,     ///< Writes what the other reads.
    next,      ///< The first such operation after the other.
  };

  struct Node {
    std::function<bool(const Op&)> accepts;
    /// The first node has no relation; each later one has one to an earlier node.
    std::size_t other = 0;
    Relation relation = Relation::only;
    std::vector<Requirement> requirements{};

    /// A step must then name it.
    bool is_one_of_several() const { return relation >= Relation::child; }
  };

  std::vector<Node> nodes;
  std::vector<ContainerNode> containers{};
  /// The first node must be the first operation of the program.
  bool at_start = false;

  /// The matches whose first node is `anchor`.
  std::vector<Site> matches_at(const Cursor& anchor) const;
  std::vector<Site> matches(const Program& program) const;
  /// Why one of its containers is missing from a match.
  Verdict why_unbound(const Site& site) const;
  /// Legal if each operation meets its requirements.
  Verdict check_shape(const Site& site) const;
};

/// Visits each operation, and then those inside it.
void walk(const std::vector<Cursor>& cursors, const std::function<void(const Cursor&)>& visit);

template <class Match>
class ContainerPattern;

template <class Match>
class Pattern {
 public:
  using Relation = PatternGraph::Relation;

  Pattern(Cursor Match::*member, std::function<bool(const Op&)> accepts)
      : graph_{{{std::move(accepts)}}}, members_{member} {}

  Pattern only(const Pattern& body) const { return relate(Relation::only, body); }
  Pattern starting_with(const Pattern& child) const { return relate(Relation::first, child); }
  Pattern ending_with(const Pattern& child) const { return relate(Relation::last, child); }
  Pattern within(const Pattern& parent) const { return relate(Relation::parent, parent); }
  Pattern containing(const Pattern& child) const { return relate(Relation::child, child); }
  Pattern feeding(const Pattern& consumer) const { return relate(Relation::fed, consumer); }
  Pattern followed_by(const Pattern& next) const { return relate(Relation::next, next); }
  Pattern just_before(const Pattern& next) const { return relate(Relation::adjacent, next); }

  Pattern writes(const ContainerPattern<Match>& container) const { return uses(container, true); }
  Pattern reads(const ContainerPattern<Match>& container) const { return uses(container, false); }
  Pattern writes_only(ContainerPattern<Match> containers) const {
    containers.node_.is_exhaustive = true;
    return uses(containers, true);
  }

  /// Of the first operation. See shapes.hpp.
  Pattern that(Requirement requirement) const {
    Pattern result = *this;
    result.graph_.nodes.front().requirements.push_back(std::move(requirement));
    return result;
  }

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

  /// Nothing if a container is missing.
  std::optional<Match> bind(const Site& site) const {
    Match match;
    for (std::size_t k = 0; k < captures_.size(); ++k) {
      const auto& [containers, users] = captures_[k];
      std::optional<Containers> found = graph_.containers[k].find(site);
      if (!found) return std::nullopt;
      if (users) match.*users = other_users(site.at(graph_.containers[k].op), **found);
      match.*containers = std::move(*found);
    }
    for (std::size_t k = 0; k < members_.size(); ++k) match.*members_[k] = site.at(k);
    return match;
  }

 private:
  Pattern uses(const ContainerPattern<Match>& container, bool is_written) const {
    const auto& partner = container.partner_;
    Pattern result =
        partner ? relate(is_written ? Relation::fed : Relation::feeds, *partner) : *this;
    ContainerNode& node = result.graph_.containers.emplace_back(container.node_);
    node.is_written = is_written;
    node.partner = partner ? members_.size() : 0;
    result.captures_.emplace_back(container.member_, container.users_);
    return result;
  }

  Pattern relate(Relation relation, Pattern part) const {
    Pattern result = *this;
    for (ContainerNode node : part.graph_.containers) {
      node.op += members_.size();
      node.partner += members_.size();
      result.graph_.containers.push_back(std::move(node));
    }
    for (const auto& capture : part.captures_) result.captures_.push_back(capture);
    for (PatternGraph::Node& node : part.graph_.nodes) node.other += members_.size();
    part.graph_.nodes.front().other = 0;
    part.graph_.nodes.front().relation = relation;
    for (const auto& node : part.graph_.nodes) result.graph_.nodes.push_back(node);
    for (const auto& member : part.members_) result.members_.push_back(member);
    return result;
  }

  PatternGraph graph_;
  std::vector<Cursor Match::*> members_;
  std::vector<std::pair<Containers Match::*, std::vector<Cursor> Match::*>> captures_{};
};

/// "Here" is the operation that reads or writes it.
template <class Match>
class ContainerPattern {
 public:
  using Condition = ContainerNode::Condition;

  ContainerPattern(Containers Match::*member, ContainerNode node)
      : member_(member), node_(std::move(node)) {}

  ContainerPattern starting_here() const { return with(Condition::starts); }
  ContainerPattern ending_here() const { return with(Condition::ends); }
  ContainerPattern not_updated_here() const { return with(Condition::one_way); }
  ContainerPattern not_changed_elsewhere() const { return with(Condition::fixed_elsewhere); }
  ContainerPattern used_by_element() const { return with(Condition::by_element); }
  /// Its one other user, for a container that is written here, or for one that is read here.
  ContainerPattern read_only_by(const Pattern<Match>& reader) const {
    ContainerPattern result = with(Condition::handed_over);
    result.partner_ = reader;
    return result;
  }
  ContainerPattern written_only_by(const Pattern<Match>& writer) const {
    return read_only_by(writer);
  }

  /// Captures the other operations of the region that read or write it.
  ContainerPattern used_by(std::vector<Cursor> Match::*users) const {
    ContainerPattern result = *this;
    result.users_ = users;
    return result;
  }

  /// `noun` is what a refusal calls those that pass the test.
  ContainerPattern where(const std::string& noun,
                         const std::function<bool(const Container&)>& test) const {
    ContainerPattern result = *this;
    result.node_.noun = noun;
    result.node_.accepts = test;
    return result;
  }

 private:
  friend class Pattern<Match>;

  ContainerPattern with(Condition condition) const {
    ContainerPattern result = *this;
    result.node_.conditions.push_back(condition);
    return result;
  }

  Containers Match::*member_;
  ContainerNode node_;
  std::optional<Pattern<Match>> partner_{};
  std::vector<Cursor> Match::*users_ = nullptr;
};

namespace match {

template <class Match>
ContainerPattern<Match> container(Containers Match::*member) {
  return {member, {"container"}};
}

/// A temporary of the operation's own region, every access to which is in plain sight.
template <class Match>
ContainerPattern<Match> temporary(Containers Match::*member) {
  return {member, {"temporary", {}, {ContainerNode::Condition::temporary}}};
}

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

/// A tasklet that is a reduction.
template <class Match>
Pattern<Match> accumulation(Cursor Match::*member) {
  return {member, [](const Op& o) { return o.as<Tasklet>() && o.as<Tasklet>()->reduction; }};
}

/// A tasklet that is no reduction. A `copy` stores an element as it is.
template <class Match>
Pattern<Match> assignment(Cursor Match::*member) {
  return {member, [](const Op& o) { return o.as<Tasklet>() && !o.as<Tasklet>()->reduction; }};
}

template <class Match>
Pattern<Match> scalar_assignment(Cursor Match::*member) {
  return assignment(member).where(
      [](const Op& o) { return o.as<Tasklet>()->target.container.is_scalar(); });
}

template <class Match>
Pattern<Match> copy(Cursor Match::*member) {
  return assignment(member).where([](const Op& o) { return o.as<Tasklet>()->value.load(); });
}

/// A library node.
template <class Match>
Pattern<Match> call(Cursor Match::*member, const std::string& kind) {
  return {member, [kind](const Op& o) { return o.as<Call>() && o.as<Call>()->kind == kind; }};
}

}  // namespace match
}  // namespace triode
