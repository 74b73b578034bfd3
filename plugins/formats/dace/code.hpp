// The Python of tasklets, conditions and conflict resolutions, evaluated into operations.

#pragma once

#include "../python/syntax/ast.hpp"
#include "arithmetic.hpp"
#include "stream.hpp"

namespace triode::dace {

using python::Node;

/// Some elements of a container, under indices of their own.
struct Elements {
  DType dtype;
  Shape shape;
  std::function<Memlet(const Index&)> at;

  bool is_single() const { return product(shape) == 1; }
  Memlet first() const { return at(Index(shape.size())); }
  /// Without the axes of one element.
  Elements squeezed() const;
};

/// A number, an array or a queue, and how a write to it is carried out.
struct Port {
  std::variant<Typed, Elements, Stream> what;
  /// It may be written any number of times, so each assignment is a write.
  bool dynamic = false;
  /// A lambda of the old value and the new.
  std::shared_ptr<const Node> resolution{};
};

/// What the code shares with whoever runs it.
struct Surroundings {
  Builder& builder;
  /// Anything that is not a variable of the code's own.
  std::function<std::optional<Port>(const std::string&)> look_up;
};

class Code {
 public:
  explicit Code(Surroundings around) : around_(std::move(around)), builder_(around_.builder) {}

  Typed evaluate(const Node& expression);
  Sym index(const Node& expression);

  /// Runs a tasklet. As in DaCe, a single element is read before and written after its statements.
  void run(const Node& block, const std::map<std::string, Port>& inputs,
           const std::map<std::string, Port>& outputs);

  /// With the port's resolution, if it has one.
  void store(const Memlet& target, const Typed& value,
             const std::shared_ptr<const Node>& resolution);

 private:
  // expressions.cpp
  Port port(const Node& name);
  Memlet element(const Node& subscript, const Elements& array);
  Typed attribute(const Node& node);
  Typed call(const Node& node);
  Typed logical(const Node& node, std::size_t from);
  Typed lazily(const Expr& condition, const std::function<Typed()>& then,
               const std::function<Typed()>& otherwise);

  // statements.cpp
  void execute(const Node& statement);
  void assign(const Node& target, const Typed& value, std::optional<DType> declared = {});
  void repeat(const Node& loop);
  void check(const Expr& condition, const Node& exception);
  Memlet variable(const std::string& name, DType dtype);

  // printing.cpp
  void print(const Node& call);

  Surroundings around_;
  Builder& builder_;
  std::map<std::string, Port> names_;
  std::map<std::string, Port> outputs_;
  /// Where its variables are declared.
  Builder::Block start_;
  std::vector<Builder::Block> loops_;
};

/// Copies an array, or empties a stream, into an array or a stream.
void move(const Surroundings& around, const Port& source, const Port& target);

/// The reduction that a lambda is, if it is one.
std::optional<Prim> reduction_of(const Node& lambda, DType dtype);

}  // namespace triode::dace
