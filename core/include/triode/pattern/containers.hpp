// The nodes of a pattern that stand for containers.
//
// A match is known by its operations alone. Where no container fits one of these nodes, the match
// is refused with the reason, and the transformation's own functions never see it.

#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <triode/ir/cursor.hpp>
#include <triode/support/verdict.hpp>

namespace triode {

/// The cursors of one match, in the order in which the pattern declares its operations.
using Site = std::vector<Cursor>;

/// Those that fit a node. `*` gives the first.
struct Containers : std::vector<Container> {
  const Container& operator*() const { return front(); }
  const Container* operator->() const { return &front(); }
  /// For a parameter that chooses one. An empty name gives the first.
  std::optional<Container> named(const std::string& name) const;
};

struct ContainerNode {
  enum class Condition : std::uint8_t {
    temporary,        ///< It is private, and belongs to the operation's region.
    starts,           ///< The operation is the first in its region to use it,
    ends,             ///< or the last.
    one_way,          ///< The operation does not both read and write it.
    fixed_elsewhere,  ///< No other operation of the region writes it.
    by_element,       ///< No library node of the region takes it.
    handed_over,      ///< One of the operation and its partner writes it, for the other alone.
  };

  /// What to call it: "matrix".
  std::string noun;
  std::function<bool(const Container&)> accepts{};
  std::vector<Condition> conditions{};
  bool is_written = true;
  /// All that the operation writes must fit, even if that is nothing. Otherwise one must.
  bool is_exhaustive = false;
  /// Positions in the Site.
  std::size_t op = 0;
  std::size_t partner = 0;

  std::optional<Containers> find(const Site& site) const;
  /// Legal if find() succeeds, and otherwise what is wrong with the nearest miss.
  Verdict check(const Site& site) const;
};

/// The other operations of its region that use the container, in order.
std::vector<Cursor> other_users(const Cursor& op, const Container& container);

}  // namespace triode
