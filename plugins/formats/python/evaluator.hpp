// The evaluator runs Python on Values, and what it leaves behind is the program.
//
// Whatever is known at compile time is simply done: calls are inlined, tuples unpacked, settled
// conditions followed. The rest becomes operations. The evaluator knows Python alone; anything to
// do with arrays is a call to a function named "numpy...", which some plugin provides.

#pragma once

#include <deque>
#include <utility>

#include <triode/plugin/format.hpp>
#include <triode/plugin/functions.hpp>

#include "join.hpp"

namespace triode::python {

class Evaluator final : public Tracer {
 public:
  Evaluator(const ReadRequest& request, const Registry& registry);

  Specialisation run();

  using Tracer::call;
  Value call(const Value& callee, CallArguments arguments) override;

  /// The value of `if value:`.
  Expr truth(const Value& value);
  /// An integer, as `range` or a subscript takes one.
  Sym index(const Value& value);
  Iterable iterate(const Value& value);
  /// Every item. There must be a fixed number of them.
  std::vector<Value> unpack(const Value& value);
  Value binary(const std::string& sign, const Value& a, const Value& b);
  Value compare(const std::string& sign, const Value& a, const Value& b);
  Value attribute(const Value& object, const std::string& name);
  /// One of two values, each computed only if it is chosen.
  Value choose(const Expr& condition, const std::function<Value()>& then,
               const std::function<Value()>& otherwise);
  /// Which item a subscript means.
  std::size_t position(const std::vector<Value>& items, const Value& key);
  Value new_list(std::vector<Value> items);
  /// The items of a list that is about to change.
  std::vector<Value>& edit(const Value& list);

 private:
  /// Where a break, a continue or a return goes.
  struct Target {
    Join* join;
    Block body;
    Exit::Kind kind;
    std::function<Bindings()> values;
    /// Receives the values instead, if this turns out to be the only way out.
    std::optional<Bindings>* direct = nullptr;
  };

  struct Frame {
    Scope* scope;
    const Liveness* liveness = nullptr;
    Target* on_break = nullptr;
    Target* on_continue = nullptr;
    /// Null in the entry function, whose returns end the program.
    Target* on_return = nullptr;
    Value result{};
  };

  /// Sets a variable for as long as it lives.
  template <class T>
  class Setting {
   public:
    Setting(T& variable, T value)
        : variable_(variable), old_(std::exchange(variable, std::move(value))) {}
    Setting(const Setting&) = delete;
    Setting& operator=(const Setting&) = delete;
    ~Setting() { variable_ = std::move(old_); }

   private:
    T& variable_;
    T old_;
  };

  Scope& scope() const { return *frame_->scope; }
  Span span_of(const Node& node) const { return scope().library ? span : node.span; }

  // statements.cpp
  void execute(const Node& statement);
  void assign(const Node& target, const Value& value);
  void bind(const std::string& name, const Value& value);
  Value settled(const Value& value);
  void update(const Node& statement);
  void throw_exception(const Node& exception, const std::string& fallback, const Expr& unless);
  void finish_with(const Value& value);
  void flatten(const Value& value, Return& results);

  // control.cpp
  Block diverge(const Sym& given, bool certain, const std::function<void()>& body);
  Bindings current(const NameSet& names) const;
  void adopt(const Bindings& values);
  NameSet changing(const Node& statement,
                   const std::function<bool(const std::string&)>& live) const;
  Bindings fork(const Expr& condition, const std::function<Bindings(bool)>& arm);
  Bindings escapable(const std::function<Bindings()>& values,
                     const std::function<void(Target&)>& body);
  [[noreturn]] void jump(Target& target);
  void if_statement(const Node& statement);

  // loops.cpp
  void loop_statement(const Node& loop);
  void for_loop(const Node& loop, Iterable items, Target* on_break);
  void while_loop(const Node& loop, Target* on_break);
  void iteration(const Node& loop, const std::function<void()>& start, Target* on_break);
  void unroll(const Node& loop, const Iterable& items, std::int64_t count, Target* on_break);
  std::string roll(const Node& loop, const Iterable* items, Target* on_break);

  // expressions.cpp
  Value evaluate(const Node& node);
  Value evaluate_here(const Node& node);
  Expr test(const Node& node);
  Value literal(const Node& node);
  Value logical(const Node& node, std::size_t from, bool as_test);
  Value chain(const Node& node, std::size_t from, const Value& left);
  Value comprehension(const Node& node);
  void comprehend(const Node& node, std::size_t clause, std::vector<Value>& items);
  std::vector<Value> elements(const Node& node);
  Value subscript(const Value& object, const Value& key);
  void store_item(const Value& object, const Value& key, const Value& value);

  // calls.cpp
  CallArguments arguments_of(const Node& call);
  std::vector<Value> bind_arguments(const std::string& name, const Node& parameters,
                                    CallArguments given,
                                    const std::function<Value(const Node&)>& default_of);
  Scope& enter(const Function& function, CallArguments given);
  Value inline_call(const Function& function, CallArguments given);
  Value call_native(const std::string& name, const Native& native, CallArguments given);
  Value define(const Node& function);
  const Liveness& liveness_of(const Node& function);

  // names.cpp
  Value lookup(const std::string& name);
  Value usable(const Value& value, const std::string& name);
  std::optional<Functions::Definition> definition(const std::string& qualified);
  Value builtin(const std::string& qualified);

  // modules.cpp
  Module& load(const std::shared_ptr<const SourceFile>& source);
  Module& library_module(const std::string& name, std::string_view text);
  std::optional<Value> member(Module& module, const std::string& name);
  void import(const Node& statement);
  Value import_module(const std::string& name);
  Value entry_function();

  // host.cpp
  Value receive(const HostValue& value, const std::string& name);
  Value receive_input(const HostValue& value, const std::string& name);
  Value receive_function(const HostValue& value);
  Layout layout_of(const Tensor& tensor, const std::string& name, const std::vector<int>& order);
  std::string parameter_name(const std::string& wanted);

  const ReadRequest& request_;
  const Registry& registry_;
  Frame* frame_ = nullptr;
  /// Module-level code goes here, before the entry function.
  Block prologue_;
  /// The innermost block that may run other than exactly once.
  Block context_;
  std::vector<const Node*> call_stack_;
  std::int64_t statements_ = 0;
  std::int64_t jumps_ = 0;

  std::deque<Scope> scopes_;
  std::map<std::string, Module> modules_;
  std::map<const char*, Module> libraries_;
  std::map<const Node*, Liveness> liveness_;
  /// Where each list that may change was made. It may do so only on every path or on none.
  std::map<std::shared_ptr<std::vector<Value>>, Block> lists_;
  std::map<std::shared_ptr<std::vector<Value>>, HostValue> named_tuples_;

  std::map<int, Value> received_;
  std::map<std::string, int> inputs_;
  std::vector<std::pair<Container, Tensor>> arrays_;
};

/// Python's own functions: "builtins.len", "list.append".
std::optional<Functions::Definition> python_definition(const std::string& qualified);

/// "math.sin" and the like.
std::optional<Functions::Definition> math_definition(const std::string& name);

/// Arithmetic as CPython does it, for numbers that are both Python's.
Value python_arithmetic(Evaluator& evaluator, const std::string& sign, const Number& a,
                        const Number& b);
Value python_unary(Evaluator& evaluator, const std::string& sign, const Number& a);

}  // namespace triode::python
