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
#include "../objects.hpp"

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

class Dialect {
 public:
  /// The values of the symbols in one call of a program.
  struct Call {
    std::map<std::string, Expr> symbols{};
    Call* caller = nullptr;
    /// The arguments that are declared to have one element, by the program's scope.
    const Scope* scope = nullptr;
    std::map<std::string, Value> cells{};
  };

  /// The name by which rewritten syntax reaches the module.
  static constexpr auto module_name = "<dace>";

  explicit Dialect(Evaluator& evaluator) : e_(evaluator) {}

  /// Null outside programs, and while a module's statements or an annotation are evaluated.
  Call* current = nullptr;

  // syntax.cpp
  /// Gives the function a body in which the dialect's decorators and maps are loops and calls.
  void rewrite(Function& function);

  // names.cpp
  std::optional<Functions::Definition> definition(const std::string& name);
  /// One of the host's symbols, types or intrinsics, from the text that makes it.
  Value from_text(const std::string& text);
  /// Whether it can stand on placeholders. A power of symbols cannot, and is computed at each use.
  static bool is_formula(const std::string& text);
  /// What a program may use without importing it: `parrange`, and the functions of <cmath>.
  std::optional<Value> undeclared(const std::string& name) const;
  Value array_type(DType dtype, const Value& extents);
  /// With the current values in place of the placeholders.
  Value resolved(const Value& value);

  // programs.cpp
  /// Takes the types of its parameters from the decorator's arguments or the annotations.
  Value as_program(const Function& function, const Node* decorator);
  /// Whether an annotation is one of the dialect's.
  static bool is_typed(const Node& function);
  void receive_types(Function& function);
  /// What to call the size parameter for an axis of one of the entry's arguments.
  std::string size_name(const std::string& argument, int axis) const;
  void set_entry(const Function& function) { entry_ = &function; }
  /// Adds a parameter for each typed argument of the entry that has no example.
  void complete(CallArguments& given);
  /// Takes the values of symbols out of the keywords.
  Call& begin_call(const Function& function, CallArguments& given);
  /// Converts scalars, and solves the declared shapes for their symbols.
  void bind_types(const Function& function, std::vector<Value>& values, Call& call);
  /// Defines the symbols that the entry reads before any loop does, since proofs eliminate the
  /// newest.
  void read_symbols(const Scope& scope);
  /// `x: dace.uint16 = value`
  Value converted(const Node& annotation, const Value& value);
  /// What `name = value` binds. As in DaCe, a number is stored in an argument of one element.
  Value assigned(const std::string& name, const Value& value);
  /// What `object[key] = value` stores. DaCe drops final axes of one element that the target lacks.
  Value squeezed_for(const Value& object, const Value& key, const Value& value);
  /// As the entry returns it: a scalar is an array of one element.
  Value result(const Value& value);

  // tasklets.cpp
  /// The variables that the function's tasklets write. A number there is kept as an array.
  static NameSet written_by_tasklets(const Node& body);
  void run_tasklet(const Node& with);
  /// `from >> to`, outside a tasklet.
  void move(const Node& from, const Node& to);

 private:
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
