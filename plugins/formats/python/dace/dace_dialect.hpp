// DaCe's dialect: typed programs, symbols, maps, tasklets and streams.
//
// Outside a tasklet a program is ordinary Python, and gets NumPy's answer. A symbol is a number
// that stands on a placeholder. Each call of a program gives the placeholders values, from the
// shapes of its arguments or else from its caller, and they are put in as a name is read.

#pragma once

#include <deque>

#include <triode/plugin/format.hpp>
#include <triode/plugin/functions.hpp>

#include "../../dace/code.hpp"
#include "../evaluator/dialect.hpp"

namespace triode::python {

class Evaluator;

/// `dace.float64[N, M]`
struct ArrayType : Object {
  ArrayType(DType element, Shape extents) : dtype(element), shape(std::move(extents)) {}
  std::string describe() const override {
    return format("the type {}[{}]", numpy_name(dtype), join(shape));
  }

  DType dtype;
  Shape shape;
};

struct StreamObject : Object {
  explicit StreamObject(dace::Stream held) : stream(std::move(held)) {}
  std::string describe() const override { return "a stream"; }

  dace::Stream stream;
};

/// The last part of a name under `dace` or `triode`; empty for any other.
std::string dialect_name(const std::string& qualified);

/// The programs at the top of a file. Throws Error if it builds a graph by hand.
std::vector<std::string> programs_in(const Node& module);

/// The values of the symbols in one call of a program.
struct Dialect::Call {
  std::map<std::string, Expr> symbols{};
  Call* caller = nullptr;
  /// The arguments that are declared to have one element, by the program's scope.
  const Scope* scope = nullptr;
  std::map<std::string, Value> cells{};
};

class DaceDialect final : public Dialect {
 public:
  /// The name by which rewritten syntax reaches the module.
  static constexpr auto module_name = "<dace>";

  explicit DaceDialect(Evaluator& evaluator) : e_(evaluator) {}

  /// Whether an annotation is one of the dialect's.
  static bool is_typed(const Node& function);
  void set_entry(const Function& function) { entry_ = &function; }
  /// Adds a parameter for each typed argument of the entry that has no example.
  void complete(CallArguments& given);
  /// Defines the symbols that the entry reads before any loop does, since proofs eliminate the
  /// newest.
  void read_symbols(const Scope& scope);

 private:
  // names.cpp
  bool provides(const std::string& module) const override { return module == "dace"; }
  std::optional<Functions::Definition> definition(const std::string& qualified) override;
  std::optional<Value> reserved(const std::string& name) const override;
  /// `parrange`, and the functions of <cmath>.
  std::optional<Value> undeclared(const std::string& name) const override;
  std::optional<Value> received(const HostValue& value, const std::string& name) override;
  /// With the current values in place of the placeholders.
  Value resolved(const Value& value) override;
  std::optional<Value> attribute(const Value& object, const std::string& name) const override;
  std::optional<Value> subscript(const Value& object, const Value& key) override;
  std::optional<Functions::Definition> member(const std::string& name);
  /// One of the host's symbols, types or intrinsics, from the text that makes it.
  Value from_text(const std::string& text);
  Value array_type(DType dtype, const Value& extents);

  // syntax.cpp
  /// Gives the function a body in which the dialect's decorators and maps are loops and calls.
  void rewrite(Function& function);

  // programs.cpp
  void prepare(Function& function) override;
  std::optional<Value> decorated(const Value& function, const Node& decorator,
                                 const std::string& name) override;
  std::string size_name(const std::string& argument, int axis) const override;
  std::vector<Value> parameters(const Function& function, CallArguments given,
                                const Bind& bind) override;
  void enter(const Function& function, Scope& scope) override;
  /// `x: dace.uint16 = value`
  Value converted(const Node& annotation, const Value& value) override;
  /// As in DaCe, a number is stored in an argument of one element.
  Value assigned(const std::string& name, const Value& value) override;
  /// DaCe drops final axes of one element that the target lacks.
  Value stored(const Value& object, const Value& key, const Value& value) override;
  /// A scalar is returned as an array of one element.
  Value result(const Value& value) override;
  /// Takes the types of its parameters from the decorator's arguments or the annotations.
  Function as_program(const Function& function, const Node* decorator);
  void receive_types(Function& function);
  /// Takes the values of symbols out of the keywords.
  Call& begin_call(const Function& function, CallArguments& given);
  /// Converts scalars, and solves the declared shapes for their symbols.
  void bind_types(const Function& function, std::vector<Value>& values, Call& call);

  // tasklets.cpp
  bool execute(const Node& statement) override;
  /// The variables that the function's tasklets write. A number there is kept as an array.
  static NameSet written_by_tasklets(const Node& body);
  void run_tasklet(const Node& with);
  /// `from >> to`, outside a tasklet.
  void move(const Node& from, const Node& to);

  /// Nothing if the name has no usable value.
  std::optional<Value> find(const std::string& name);
  std::string meaning_of(const Node& node);
  std::optional<Node> rewritten(const Node& node);
  std::optional<Node> rewritten_definition(const Node& function);

  Expr placeholder(const std::string& name, DType dtype);
  Expr value_of(const std::string& name, bool may_declare_size = false);
  Sym resolved(const Sym& value);

  std::optional<Value> type_of(const Node& annotation);
  Value fitted(const std::string& name, const Value& given, const ArrayType& type, bool is_entry);

  dace::Port port_for(const Value& value);
  dace::Port memlet(const Node& node, bool is_output);

  Evaluator& e_;
  const Function* entry_ = nullptr;
  std::deque<Call> calls_;
  std::map<std::string, Expr> placeholders_;
  std::map<const Node*, std::optional<Node>> rewritten_;
};

}  // namespace triode::python
