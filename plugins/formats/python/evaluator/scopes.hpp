// Which names a piece of Python binds and reads, and where each is still needed.

#pragma once

#include <map>
#include <set>
#include <string>

#include "../syntax/ast.hpp"

namespace triode::python {

using NameSet = std::set<std::string>;

/// In the scope that the node stands in.
NameSet bound_names(const Node& node);

/// Nested functions and comprehensions count for the names that they take from outside.
NameSet read_names(const Node& node);

/// In DaCe's dialect, once it has been rewritten. Its connectors and variables are its own.
bool is_tasklet(const Node& node);
/// `connector << data` or `connector >> data`
bool is_memlet(const Node& statement);

/// A function's parameters and the names that its body binds.
NameSet local_names(const Node& function);
/// Those that a function's own body declares nonlocal, or with `inner`, the functions in it too.
NameSet nonlocal_names(const Node& body, bool inner);

/// Whether a statement of this kind is inside and belongs to `node`, not to a nested loop (for
/// break and continue) or function.
bool holds(const Node& node, Kind kind);

/// Only a name that may be read again is carried through a loop or out of a branch. Programs
/// reuse names freely for unrelated things, which could not share one variable.
class Liveness {
 public:
  explicit Liveness(const Node& body);

  bool after(const Node& statement, const std::string& name) const;
  /// Needed from before an iteration of a loop starts.
  bool into(const Node& loop, const std::string& name) const;

 private:
  struct Exits {
    NameSet on_break;
    NameSet on_continue;
  };

  NameSet before(const Node& statement, NameSet live, const Exits& exits);
  NameSet before_loop(const Node& loop, const NameSet& live, const Exits& exits);

  std::map<const Node*, NameSet> after_;
  std::map<const Node*, NameSet> into_;
  /// Read by nested functions, which may be called at any time.
  NameSet captured_;
};

}  // namespace triode::python
