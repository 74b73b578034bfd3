// Operations and regions: the graph itself.
//
// A region is a list of operations in program order and the containers that it owns. Nobody
// writes an edge: the dataflow graph is derived from what each operation reads and writes.
// Operations and regions are immutable values that share their parts, so a copy costs nothing
// and an edited program leaves the original whole.

#pragma once

#include <limits>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include <triode/ir/expr.hpp>
#include <triode/support/diagnostic.hpp>

namespace triode {

class Op;

/// What an operation or region does, seen from outside. A use of a view counts for its bases too.
struct Effects {
  static constexpr int returns = std::numeric_limits<int>::max();

  FlatSet<Container> reads;
  FlatSet<Container> writes;
  /// Those whose storage is used whole: as a view's base, by a Carry or a function, or as a result.
  FlatSet<Container> exposed;
  /// Those defined outside, in layouts as well as in indices.
  FlatSet<Symbol> symbols;
  /// How many enclosing loops control may leave early, or `returns`.
  int exits = 0;
  bool raises = false;
  /// The types of the Python exceptions that its checks raise. A limit of Triode's is not one.
  FlatSet<std::string> exceptions;
  bool carries = false;
  /// The world outside sees it happen, so it keeps its place among others that are.
  bool ordered = false;

  bool touches(const Container& c) const { return reads.contains(c) || writes.contains(c); }
  FlatSet<Container> touched() const;
};

class Region {
 public:
  Region();
  /// Drops unused locals, orders the rest by first use, and makes the operations' labels distinct.
  explicit Region(std::vector<Op> ops, std::vector<Container> locals = {});

  const std::vector<Op>& ops() const;
  const std::vector<Container>& locals() const;
  bool owns(const Container& container) const;
  /// Whether one of its operations uses the container's storage whole; see Effects.
  bool exposes(const Container& container) const;
  bool empty() const;
  const Effects& effects() const;

  /// The positions of the operations that touch a container, in order.
  std::span<const int> users(const Container& container) const;

  /// Changed copies that keep the locals.
  Region with_ops(std::vector<Op> ops) const;
  Region with_each_op(const std::function<Op(const Op&)>& change) const;
  Region without(int position) const;
  /// Passes each operation through `change`, after those inside it.
  Region transform(const std::function<Op(const Op&)>& change) const;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

/// One region that does what `first` does and then what `second` does.
Region concatenate(const Region& first, const Region& second);

/// target = value, or with a reduction, target = reduction(target, value).
struct Tasklet {
  Memlet target;
  Expr value;
  std::optional<Prim> reduction{};
};

/// Defines a symbol, for the rest of the region, as an i64 that may depend on data.
struct Let {
  Symbol symbol;
  Expr value;
};

/// Unless the condition holds, raises a Python exception. Later operations rely on it.
struct Check {
  /// The exception for a value that Python could hold and compiled code cannot.
  static constexpr auto limit = "LimitError";

  Expr condition;
  std::string exception;
  std::string message;  ///< With a `{}` for each value; see fill_message().
  std::vector<Expr> values{};
};

/// A library node. Plugins say what a kind means. It overwrites the whole of each output. An
/// output overlaps no other operand, unless it is the very window of an input, which it updates.
struct Call {
  /// Opaque C++, in the attribute "code". It is what expansions leave for a backend to print.
  static constexpr auto foreign = "foreign";

  std::string kind;
  std::vector<Window> inputs;
  std::vector<Window> outputs;
  std::map<std::string, std::string> attributes{};
  bool ordered = false;  ///< See Effects.
};

/// Runs one of the program's functions, which sees nothing but its operands.
struct Invoke {
  /// A symbol or a scalar is passed by value. An array is passed whole, as by a Carry: the caller
  /// promises that its storage has the parameter's layout, and that two overlap only where the
  /// function allows it.
  struct Operand {
    std::optional<Expr> value{};
    std::optional<Container> array{};
    bool is_written = false;
  };

  std::string function;
  std::vector<Operand> operands;
  /// They receive the scalars that the function returns, or zeros if it ends without a `return`.
  std::vector<Memlet> results{};
  /// These and `is_written` are what the function may do; see Effects. link() fills them in.
  FlatSet<std::string> exceptions{};
  bool ordered = false;
};

/// Runs its body once for each point of a range. A range may use the indices before it.
struct Nest {
  enum class Kind : std::uint8_t {
    map,     ///< Iterations are independent: none writes what another touches.
    reduce,  ///< Likewise, but they may meet in reductions, whose targets they do not read.
    loop,    ///< Iterations run in order. It has one dimension.
  };

  /// How a strict program groups the floating-point sums and products over its points.
  enum class Order : std::uint8_t {
    fixed,     ///< One after another, as a user's loop does.
    library,   ///< The same, but for NumPy's sake alone: a GPU or ranks may regroup them.
    pairwise,  ///< As `library`, with NumPy's tree for the sums that ir/pairwise.hpp names.
    open,      ///< In any way that depends on the sizes alone, as in a product with a vector.
  };

  Kind kind;
  std::vector<Dim> dims;
  Region body;
  std::string schedule{};  ///< A backend's word for how to run it; empty leaves that open.
  Order order = Order::fixed;
  /// Finer choices of a backend's, by name. They affect speed alone, so a rewrite may drop them.
  std::map<std::string, int> options{};
};

std::string to_string(Nest::Kind kind);
std::string to_string(Nest::Order order);

/// Repeats its body until something exits.
struct While {
  Region body;
};

struct Branch {
  Expr condition;
  Region then;
  Region otherwise{};
};

/// Break or continue, of the loop or While that is `depth` levels out, counting from 1.
struct Exit {
  enum class Kind : std::uint8_t { break_, continue_ };

  Kind kind;
  int depth = 1;
};

/// Hands storage to carried containers, all at once and without copying. It is how an array
/// enters a loop, reaches the next iteration, or leaves a branch. The storage lives for as long
/// as something holds it.
struct Carry {
  struct Move {
    Container target;
    Container source;
  };

  std::vector<Move> moves;
};

/// How a result looks to the caller.
enum class ResultKind : std::uint8_t { none, tuple, list, array, numpy_scalar, python_scalar };

/// Ends the program or the function. Items are a tree in prefix order: a tuple or list, then its
/// elements.
struct Return {
  struct Item {
    ResultKind kind = ResultKind::none;
    int length = 0;
    std::optional<Container> array{};
    std::optional<Expr> scalar{};
  };

  std::vector<Item> items;
};

class Op {
 public:
  using Variant =
      std::variant<Tasklet, Let, Check, Call, Invoke, Nest, While, Branch, Exit, Carry, Return>;

  /// Without a label, it is named after what it writes. The span is also the origin of those parts
  /// of its expressions that have none.
  Op(Variant what, Span span, std::string label = {});

  const Variant& what() const;
  /// Null if it is something else.
  template <class T>
  const T* as() const {
    return std::get_if<T>(&what());
  }
  /// Null unless it is a nest of this kind.
  const Nest* as(Nest::Kind kind) const;

  const Span& span() const;
  /// Distinct within its region. Recipes find their places by these.
  const std::string& label() const;
  const Effects& effects() const;

  std::vector<Region> regions() const;
  /// The expressions that it evaluates itself, leaving out those in its regions.
  std::vector<Expr> expressions() const;
  /// Whether one of those reads the container.
  bool loads(const Container& container) const;

  /// Changed copies that keep the span and the label.
  Op with(Variant what) const { return {std::move(what), span(), label()}; }
  Op with_regions(std::vector<Region> regions) const;
  Op with_each_region(const std::function<Region(const Region&)>& change) const;
  Op with_label(std::string label) const;
  Op with_expressions(const std::function<Expr(const Expr&)>& change) const;
  /// Those that its own expressions load, and the one that a tasklet writes.
  Op with_elements(const std::function<Memlet(const Memlet&)>& change) const;

  /// Whether both are the very same value.
  bool is(const Op& other) const { return data_ == other.data_; }

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

/// A map or a reduce: a nest whose iterations have no order.
inline bool is_unordered(const Op& op) { return op.as<Nest>() && !op.as(Nest::Kind::loop); }

/// A library node or a function's call: what it does is not in sight.
inline bool is_call(const Op& op) { return op.as<Call>() || op.as<Invoke>(); }

/// Visits each operation, and then those inside it.
void walk(const Op& op, const std::function<void(const Op&)>& visit);
void walk(const Region& region, const std::function<void(const Op&)>& visit);

/// Whether the test is true of an operation, or of one inside it.
bool holds(const Op& op, const std::function<bool(const Op&)>& test);
bool holds(const Region& region, const std::function<bool(const Op&)>& test);
/// A test for that: `holds(op, is_a<Let, Check>)`.
template <class... Kinds>
bool is_a(const Op& op) {
  return (op.as<Kinds>() || ...);
}

/// Whether the container is an operand of a call in `op`, which needs it as it is.
bool calls_touch(const Op& op, const Container& container);

/// For std::visit.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace triode
