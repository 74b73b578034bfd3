// Streams: how a generator expression, `map`, `filter`, or a `zip` of one makes its items.
//
// A stream is a step applied to each item of a source, which may be another stream. Nothing is
// ever suspended. A loop over a stream is rewritten as a loop over its source with the step at the
// top of the body, so the two interleave as in Python, and `break` leaves the rest undone.

#pragma once

#include <deque>

#include "../evaluator/evaluator.hpp"

namespace triode::python {

struct Stream {
  enum class Form : std::uint8_t {
    mapped,    ///< Each item of the source gives one.
    filtered,  ///< It gives one if it is admitted.
    nested,    ///< If it is admitted, it gives an iterable of them.
    counted,   ///< It gives one for as long as there is room. `element` also takes its position.
  };
  using Step = std::function<Value(std::span<const Value>)>;

  Form form;
  /// An Iterable or a Generator, which nothing else will use.
  Value source;
  Step element;
  /// Runs first, for each item of the source.
  Step admit{};
  /// Runs when the source is exhausted.
  Step finish{};
  /// Whether there is room at a position: asked before the source makes that item, and after.
  Step room_before{};
  Step room_after{};
  /// If no item can change once it is made, this makes them all, as a list.
  std::function<Value()> all_at_once{};
};

/// Its length and its `at` mean nothing; Evaluator::iterate() collects its items first.
struct Generator : Iterable {
  Generator(Stream items, Scope& maker, Span made_at, std::vector<Remark> calls)
      : Iterable(0, nullptr, false),
        stream(std::make_shared<Stream>(std::move(items))),
        home(&maker),
        where(std::move(made_at)),
        callers(std::move(calls)) {}
  std::string describe() const override { return "a generator"; }

  /// Null once it has been taken, so that it no longer keeps a list from changing.
  mutable std::shared_ptr<const Stream> stream;
  Scope* home;
  Span where;
  std::vector<Remark> callers;
};

class Generators {
 public:
  explicit Generators(Evaluator& evaluator) : e_(evaluator) {}

  /// The value of a comprehension or a generator expression.
  Value comprehension(const Node& node);
  /// The value of any expression whose items are all taken at once, so that a generator is a list.
  Value consumed(const Node& node);

  Value make(Stream stream) const;
  /// The items as the source of a stream. An iterator is spent by this.
  Value take(const Value& iterable) const;
  /// Of a source whose k-th item comes from the k-th of an ordinary Iterable. They must be taken
  /// once each, in order.
  static std::optional<Iterable> by_position(const Value& source);
  /// All the items of a generator, as a list.
  Value collect(const Value& generator);
  /// Runs a `for` statement and its `else`. The generator is the value of what it loops over.
  void loop(const Node& loop, const Value& generator);
  /// Libraries' generators are lists, which they may use twice.
  bool in_library() const { return e_.scope().library; }

 private:
  /// The generator expression, whose first iterable has been evaluated.
  Value expression(const Node& node, const Value& first);
  /// The list that a comprehension makes from the source.
  Value comprehend(const Node& node, const Value& source);
  void unroll_clause(const Node& node, std::size_t clause, const Iterable& items,
                     const Value& list);
  void comprehend_in_loops(const Node& node, const Iterable& items, const Value& list);
  Value clause(const Node& node, std::size_t number, Scope& scope, const Value& source);
  Liveness liveness_of(Node& rewritten, const Node& loop) const;

  Evaluator& e_;
  /// Statements that stand for comprehensions, by the latter.
  std::map<const Node*, Node> expansions_;
  std::map<const Node*, Liveness> expanded_liveness_;
  /// Loops over generators, as ordinary loops.
  std::deque<Node> rewritten_;
};

/// Calls the step that a rewritten loop has been given.
Value run_step(Evaluator& evaluator, std::span<const Value> arguments);

}  // namespace triode::python
