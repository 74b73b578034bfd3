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

#include "dialect/dialect.hpp"
#include "growing.hpp"
#include "join.hpp"

namespace triode::python {

class Script;
struct Numbers;

class Evaluator final : public Tracer {
 public:
  Evaluator(const ReadRequest& request, const Registry& registry, Plan& plan);

  Specialisation run();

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

  /// What the rules in numbers/ remember.
  Numbers& numbers() const { return *numbers_; }

  using Tracer::call;
  Value call(const Value& callee, CallArguments arguments) override;

  /// The value of `if value:`.
  Expr truth(const Value& value);
  /// An integer, as `range` or a subscript takes one.
  Sym index(const Value& value);
  Value binary(const std::string& sign, const Value& a, const Value& b);
  Value unary(const std::string& sign, const Value& a);
  Value compare(const std::string& sign, const Value& a, const Value& b);
  Value attribute(const Value& object, const std::string& name);
  /// One of two values, each computed only if it is chosen. Computing them may bind `names`.
  Value choose(const Expr& condition, const std::function<Value()>& then,
               const std::function<Value()>& otherwise, const NameSet& names = {});
  /// Checks a value as it is read. `name` is what the user calls it, if anything.
  Value usable(const Value& value, const std::string& name);
  /// Raises a TypeError, or refuses if Python might have known what to do with the value.
  [[noreturn]] void wrong_type(const Value& value, const std::string& problem);

  // optionals.cpp
  /// A MaybeNone as the one or the other, or a Mixed with fewer cases, if that is known here.
  Value narrowed(const Value& value);
  /// Raises if it is a MaybeNone that turns out to be None.
  Value present(const Value& value, const char* exception = "TypeError");
  /// The open question whether it is present, or with `inside`, whether some part of it is.
  std::optional<Sym> doubt(const Value& value, bool inside);
  /// The result of `work`, traced once for each answer.
  Value either_way(const Sym& is_present, const std::function<Value()>& work);

  // iteration.cpp
  Iterable iterate(const Value& value);
  /// Every item. There must be a fixed number of them.
  std::vector<Value> unpack(const Value& value);
  /// Their number, which must be fixed and small enough to unroll.
  std::int64_t count_of(const Iterable& items);
  /// A value that yields the items just once.
  Value iterator(Iterable items);
  /// Whether to take the items one by one, rather than in a loop.
  bool few(const Iterable& items) const;

  // containers.cpp
  Value new_list(std::vector<Value> items);
  Value list_of(const Iterable& items);
  Value new_dict();
  void append(const Value& list, const Value& item);
  void extend(const Value& list, const Iterable& items);
  Value pop(const Value& list, const Value& key);
  Value subscript(const Value& object, const Value& key);
  bool is_in_dialect() const { return dialect_.current != nullptr; }
  void store_item(const Value& object, const Value& key, const Value& value);
  /// Notes that a second value now stands for this one, and would not see it change.
  void seal(const Value& value);
  /// Whether two values that have parts differ in nothing else.
  bool alike(const Value& a, const Value& b) const;
  Value rebuild(const Value& model, std::vector<Value> parts);

  // cells.cpp
  /// Whether it has cells, and is older than the horizon.
  bool keeps_identity(const Value& value, const Horizon& horizon) const;
  /// What the cells of all such values hold now.
  Bindings cells(const Horizon& horizon) const;
  /// Puts those that are cells' in their places, and returns the rest.
  Bindings store_cells(Bindings values);
  /// The value as it is now, even if it has younger cells that change before its join is complete.
  Value snapshot(const Value& value, const Horizon& horizon);

  // classes.cpp
  /// Of an Instance or a named tuple; otherwise null.
  std::shared_ptr<const Class> class_of(const Value& value) const;
  /// The handles of the host's classes that it belongs to, in their order of precedence.
  std::vector<int> ancestry(const Value& value);
  bool is_instance_of(const Value& value, const Value& type);
  /// Whether the user has written such a method for the object's class.
  bool has_method(const Value& object, const std::string& name);

  /// Whether every path that was there at that time comes here.
  bool is_certain_since(const Birth& then) const { return then.follows(last_parting_); }

  /// Those to which paths may still come, innermost last.
  std::vector<const Join*> open_joins;
  std::vector<Copy> copies;

 private:
  friend class Dialect;
  friend class Generators;
  friend class Script;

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

  /// A list that compiled code has made. It may change only on every path or on none.
  struct MadeList {
    Block context;
    /// Null if it cannot become a growing one.
    ListPlan* plan = nullptr;
    /// Where it is made; empty in a library.
    std::string site{};
    bool has_cells = false;
    Birth born{};
    Readers readers{};
  };

  using Items = std::shared_ptr<std::vector<Value>>;

  Scope& scope() const { return *frame_->scope; }
  bool is_shared(const std::string& name) const {
    return scope().nonlocals.contains(name) || shared_in(scope(), name);
  }
  Span span_of(const Node& node) const { return scope().library ? span : node.span; }

  // statements.cpp
  void execute(const Node& statement);
  void assign(const Node& target, const Value& value);
  void bind(const std::string& name, const Value& value);
  Value settled(const Value& value);
  Value kept(const Scope& owner, const std::string& name, const Value& value);
  void update(const Node& statement);
  void reshape_in_place(const Node& target, const Value& array, const Value& shape);

  // results.cpp
  [[noreturn]] void finish_with(const Value& value);
  void flatten(const Value& given, const std::vector<int>& place, Return& results,
               const ItemForm* item);
  void flatten_text(const Value& text, const std::vector<int>& place, Return& results);
  void flatten_number(const Value& number, const std::vector<int>& place, Return& results);
  ResultForm& result_form(ResultForm form);

  // exceptions.cpp
  void throw_exception(const Node& exception, const std::string& type, const Expr& unless);
  void try_statement(const Node& statement);
  void show(const Node& message, std::string& text, std::vector<Expr>& values);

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
  std::string roll(const Node& loop, const Iterable* items, Target* on_break, bool may_peel);

  // expressions.cpp
  Value evaluate(const Node& node);
  Value evaluate_here(const Node& node);
  Expr test(const Node& node);
  Value literal(const Node& node);
  Value logical(const Node& node, std::size_t from, bool as_test);
  Value chain(const Node& node, std::size_t from, const Value& left);
  Value f_string(const Node& node);
  Value walrus(const Node& node);
  Value dict_display(const Node& node);
  std::vector<Value> elements(const Node& node);

  // comprehensions.cpp
  /// As evaluate(), for a value whose items are all taken at once, so that it may be a generator.
  Value consumed(const Node& node);
  Value comprehension(const Node& node);
  void comprehend(const Node& node, std::size_t clause, const Iterable& items, const Value& list);
  void comprehend_in_loops(const Node& node, const Iterable& items, const Value& list);

  // containers.cpp
  Value plain_list(std::vector<Value> items, ListPlan* plan);
  std::string site_here() const;
  ListPlan* plan_here();
  Value track(Value holder);
  const MadeList* with_cells(const Value& value) const;
  void prefer_growing(const Value& list, const Iterable& items);
  [[noreturn]] void needs_growing(const Value& list, std::string reason);
  /// The items of a plain list that is about to change.
  std::vector<Value>& edit(const Value& list, bool resize);
  std::size_t position(const std::vector<Value>& items, const Value& key);
  Sym position(GrowingList& list, const Value& key);
  Value slice_of(const Value& sequence, const Value& slice);
  Value item_of(const std::vector<Value>& items, const Value& key);
  Value entry_of(const Dict& dict, const Value& key, std::size_t option = 0);

  // classes.cpp
  Value define_class(const Node& statement);
  void define_field(Class& type, const Node& statement);
  void define_method(Class& type, const Node& statement);
  std::optional<Class::Member> class_member(const Class& type, const std::string& name);
  std::vector<Value> field_values(const Class& type, CallArguments given);
  Value construct(const std::shared_ptr<const Class>& type, CallArguments given);
  std::optional<Value> own_attribute(const Value& object, const std::string& name);
  void set_attribute(const Value& object, const std::string& name, const Value& value);

  // host_classes.cpp
  std::shared_ptr<const Class> host_class(int handle);
  /// What a class statement binds: the host's class of the same name, if this is a plugin's for it.
  Value as_value_type(const std::shared_ptr<Class>& type);
  std::optional<Class::Member> plugin_member(int handle, const std::string& name);
  std::optional<Class::Member> host_member(const Class& type, const std::string& name);
  Value host_attribute(const HostObject& object, const std::string& name);
  void check_host_properties() const;
  Value super_object();
  Value inherited(const Super& object, const std::string& name);

  // calls.cpp
  CallArguments arguments_of(const Node& call, const Value& callee);
  Value for_library(const Value& value);
  Value call_builtin(const Builtin& callee, CallArguments given);
  std::vector<Value> bind_arguments(const std::string& name, const Node& parameters,
                                    CallArguments given,
                                    const std::function<Value(const Node&)>& default_of);
  Scope& enter(const Function& function, CallArguments given);
  Value inline_call(const Function& function, CallArguments given);
  Value call_native(const std::string& name, const Native& native, CallArguments given);
  Value undecorated(const Node& function);
  Value define(const Node& function);
  const Liveness& liveness_of(const Node& function);

  // names.cpp
  Value lookup(const std::string& name);
  void require_known(const Value& value);
  std::optional<Functions::Definition> definition(const std::string& qualified);
  Value builtin(const std::string& qualified);
  std::optional<Value> stand_in(const std::string& qualified);

  // modules.cpp
  Module& load(const std::shared_ptr<const SourceFile>& source);
  Module& library_module(const std::string& name, std::string_view text);
  std::optional<Value> member(Module& module, const std::string& name);
  void import(const Node& statement);
  Value import_module(const std::string& name);
  Value entry_function();
  std::optional<Value> registered_in_files(const std::string& qualified);

  // host.cpp
  Value receive(const HostValue& value, const std::string& name);
  void pin_short_axes();
  Value receive_input(const HostValue& value, const std::string& name);
  Value receive_function(const HostValue& value);
  Layout layout_of(const Tensor& tensor, const std::string& name, const std::vector<int>& order);
  std::string parameter_name(const std::string& wanted);

  const ReadRequest& request_;
  const Registry& registry_;
  Plan& plan_;
  std::shared_ptr<Numbers> numbers_;
  Dialect dialect_{*this};
  Frame* frame_ = nullptr;
  /// Where a LinAlgError goes, if it is caught, and the message of the one being raised.
  Target* on_error_ = nullptr;
  std::string error_message_;
  /// Inside `with np.errstate(...)`: what leaving all such blocks would restore.
  std::optional<FloatErrors> errors_at_return_;
  /// Module-level code goes here, before the entry function.
  Block prologue_;
  /// The innermost block that may run other than exactly once.
  Block context_;
  Block root_ = context_;
  std::vector<const Node*> call_stack_;
  std::int64_t statements_ = 0;

  std::deque<Scope> scopes_;
  std::map<std::string, Module> modules_;
  /// Runs the top level of files. Null if the function comes from a host.
  std::shared_ptr<Script> script_;
  std::map<const char*, Module> libraries_;
  std::map<const Node*, Liveness> liveness_;
  /// Statements that stand for comprehensions, by the latter.
  std::map<const Node*, Node> expansions_;
  /// Loops over generators, as ordinary loops.
  std::deque<Node> rewritten_;
  std::map<Items, MadeList> lists_;
  /// The dicts and lists that have cells.
  std::vector<Value> holders_;
  /// The start of the innermost loop that has no Join, in which older cells cannot change.
  Birth fence_{};
  /// When a path last left by a jump, or the innermost block that may not run began.
  Birth last_parting_{};
  std::map<Items, std::shared_ptr<const Class>> named_tuples_;
  /// Arrays that have gone into slots, and those whose shape has since been assigned.
  std::vector<Array> joined_;
  std::vector<Array> reshaped_;
  std::deque<ResultForm> result_forms_;

  std::map<int, std::shared_ptr<const Class>> host_classes_;
  /// Plugins' classes that lend members to the host's, by qualified name.
  std::map<std::string, std::shared_ptr<const Class>> value_types_;
  std::map<int, Value> received_;
  std::map<std::string, int> inputs_;
  std::vector<std::pair<Container, Tensor>> arrays_;
};

/// The items of a tuple, a list or a slice, or the values of a dict or an Instance; else null.
const std::vector<Value>* parts_of(const Value& value);

/// A dict itself, or an Instance's fields; else null.
const Dict* dict_of(const Value& value);

bool is_list(const Value& value);

/// One of Python's own functions, which unlike a plugin's may use the evaluator.
struct Intrinsic {
  const char* signature;
  Value (*build)(Evaluator&, std::span<const Value>);

  Functions::Definition native() const;
};

/// Whether the name in a join is that of a cell, rather than of a variable.
bool is_cell(const std::string& name);

/// Python's own functions: "builtins.len", "list.append".
std::optional<Functions::Definition> python_definition(const std::string& qualified);

/// "collections.namedtuple" and the methods of what it makes.
std::optional<Functions::Definition> named_tuple_definition(const std::string& qualified);

/// "math.sin" and the like.
std::optional<Functions::Definition> math_definition(const std::string& name);

}  // namespace triode::python
