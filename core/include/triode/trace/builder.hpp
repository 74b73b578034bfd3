// The builder writes a program from the top down, and knows what holds where it stands.
//
// It builds for an example call. A question about the parameters alone, such as whether two
// sizes are equal, is answered from the example, and the answer becomes a requirement of the
// program. So slices need no clamping and most checks vanish, while sizes stay symbolic. A call
// that answers differently gets a program of its own.

#pragma once

#include <functional>
#include <memory>
#include <optional>

#include <triode/analysis/facts.hpp>
#include <triode/ir/program.hpp>

namespace triode {

/// Thrown once it is certain that control goes no further; Builder::record() catches it.
struct Unreachable {};

/// A refusal that might not arise if the loop around it were unrolled.
struct NeedsUnrolling : Error {
  using Error::Error;
};

class Builder {
 public:
  /// A region that can still be added to.
  struct Draft;
  using Block = std::shared_ptr<Draft>;

  Builder();

  /// Where the operations being emitted come from, and the calls that led there.
  Span span;
  std::vector<Remark> callers;
  /// What to call a temporary that has no name of its own.
  std::string hint = "t";

  /// Its body is set by finish(), and its requirements by the questions asked.
  Program program;

  /// A size is a symbol that the caller need not give, and may be eliminated.
  /// Without an example, decide() leaves questions about it open, and assure() requires its way
  /// unless the program `serves_any_sizes`.
  Symbol size_parameter(const std::string& name, std::optional<std::int64_t> example);
  Symbol index_parameter(const std::string& name, std::optional<std::int64_t> example);
  bool serves_any_sizes = false;
  Program finish();

  // Knowledge.

  const Facts& facts() const;
  /// Something true here that the facts cannot show.
  void assume(const Sym& condition);
  Sym simplify(const Sym& value) const;
  /// The outcome, if it is the same every time control gets here.
  std::optional<bool> decide(const Sym& condition);
  /// Whether it always holds here. It tries harder than decide(), by requiring of the parameters
  /// whatever would be enough.
  bool assure(const Sym& condition);
  /// The value, if the parameters fix it. The program then serves that value alone.
  std::optional<std::int64_t> pin(const Sym& value);
  /// The value in the example, if the parameters fix it. For heuristics and messages only.
  std::optional<std::int64_t> example(const Sym& value) const;

  // Operations.

  void emit(Op::Variant what);
  Container declare(Container container);
  Container temporary(DType dtype, Layout layout = {});
  /// The value as it is now, in a form that is cheap to repeat.
  Expr hold(const Expr& value);
  /// An integer of any width as a symbolic one.
  Sym symbol(const Expr& value);

  void require(const Expr& condition, const std::string& exception, const std::string& message,
               const std::vector<Expr>& values = {});
  void require(const Sym& condition, const std::string& exception, const std::string& message,
               const std::vector<Sym>& values = {});
  /// If control is sure to get here, and with no effect on the way, throws the program's Error at
  /// once.
  [[noreturn]] void raise(const std::string& exception, const std::string& message,
                          const std::vector<Expr>& values = {});

  /// Something that Triode cannot compile. Say what to do instead.
  template <class... Args>
  [[noreturn]] void refuse(std::string_view pattern, const Args&... args) const {
    throw Error(diagnostic(format(pattern, args...)));
  }
  [[noreturn]] void refuse_unless_unrolled(std::string message) const {
    throw NeedsUnrolling(diagnostic(std::move(message)));
  }
  Diagnostic diagnostic(std::string message) const;

  // Structure.

  /// Visits every index of `shape`, the axes in `order` from outermost. Axes of size 1 get no
  /// loop, and an empty order means row-major.
  void nest(Nest::Kind kind, const Shape& shape, const std::vector<int>& order,
            const std::function<void(const Index&)>& body, Nest::Order sums = Nest::Order::fixed);
  void branch(const Expr& condition, const std::function<void()>& then);

  /// Builds a block that is not yet part of the program. `certain` says that it will run
  /// whenever the current one does.
  Block record(const Sym& given, bool certain, const std::function<void()>& body);
  /// Emits a structured operation whose regions are the blocks.
  void attach(Op::Variant header, std::vector<Block> blocks);
  /// Continues with the block's contents, as if they had been built here.
  void splice(const Block& block);
  /// An empty place here, to be filled later through resume().
  Block gap();
  void resume(const Block& block, const std::function<void()>& body);
  /// Leaves or continues the loop whose body is `body`.
  void exit(Exit::Kind kind, const Block& body);

  const Block& block() const { return open_.back(); }
  /// Whether no branch or loop is open that depends on data.
  bool is_certain() const;
  static bool is_empty(const Block& block);
  /// What it holds so far. No exit may lead out of it.
  static Region region_of(const Block& block);
  /// Whether control can reach its end.
  static bool completes(const Block& block);

 private:
  std::optional<bool> grants(const Sym& condition) const;
  void guard(const Sym& condition);
  Sym resolve(const Sym& value) const;
  void eliminate(const Sym& zero);

  std::vector<Block> open_;
  std::map<Symbol, std::int64_t> examples_;
  FlatSet<Symbol> unexampled_;
  FlatSet<Symbol> sizes_;
  std::map<Symbol, Sym> eliminated_;
  /// Some path may already have left, raised, printed or written to an argument.
  bool diverged_ = false;
};

}  // namespace triode
