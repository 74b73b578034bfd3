// What a random program may read and write at some point, so that it is well defined by
// construction: subscripts stay in bounds, and the iterations of a map do not meet.

#pragma once

#include <optional>
#include <string>

#include <triode/trials/random.hpp>

namespace triode::detail {

/// It has `size + halo` elements.
struct Axis {
  std::string size;
  int halo = 0;
  /// The subscript that an enclosing map owns, and that every access must therefore use.
  std::string pinned{};

  std::string extent() const;
};

struct Variable {
  std::string name;
  std::vector<Axis> axes{};
  /// Those of one family may share memory.
  std::string family = name;
  bool writable = true;
  /// Nothing writes it, so its elements stay small and exact.
  bool constant = false;
  bool row_major = true;

  bool is_whole() const;
  std::string shape() const;
};

/// A symbol that is known to lie in `low : size + high`.
struct Counter {
  std::string name;
  std::string size;
  int low = 0;
  int high = 0;
};

struct Scope {
  /// Each is initialised. The most recently written come last.
  std::vector<Variable> variables{};
  std::vector<Counter> counters{};
  /// Every size is at least this.
  int least_size = 0;
  int depth = 0;
  /// How many loops an exit may leave.
  int loops = 0;
  bool parallel = false;
  /// The left side and the sign of what an enclosing reduce accumulates.
  std::string total{};

  /// Nothing if no subscript is known to be in bounds.
  std::optional<std::string> element(const Variable& variable, Random& random) const;
  /// One that passes the test, recent ones more often.
  std::optional<Variable> choose(bool (*test)(const Variable&), Random& random) const;
  /// Moves it to the end.
  void touch(const std::string& name);
  /// Enters a map or a reduce that writes `targets`, and nothing else from outside.
  void share(const std::vector<Variable>& targets);

 private:
  std::optional<std::string> subscript(const Axis& axis, std::size_t preferred,
                                       Random& random) const;
};

/// "i", "i + 1", "i - 2"
std::string shifted(const std::string& value, int by);

}  // namespace triode::detail
