// What each top-level statement of a script and of its neighbours may read and change.
//
// This is a points-to analysis in Andersen's manner. A Thing stands for all the objects that one
// expression makes, and each of its fields lists what may ever be stored there. Modules and calls
// are Things too, whose fields are variables. Order is ignored, but each top-level statement has
// its own copy of the functions that it calls, so a helper does not mix up its callers' arrays.
//
// It sees all Python, including what the evaluator cannot run, and errs towards "may". The one
// exception is code that it cannot read: libraries.hpp says what that is taken to do.

#pragma once

#include <deque>
#include <functional>

#include "../evaluator/objects.hpp"

namespace triode::python {

struct Thing;
struct Effects;
using Things = std::set<Thing*>;

struct Thing {
  enum class Kind : std::uint8_t {
    array,      ///< It holds nothing, and its items are views of it.
    container,  ///< A list, tuple, dict or set.
    iterator,   ///< Taking an item changes it, and may run its maker's code.
    opaque,     ///< Possibly any of these. `name` is the library that made it.
    part,       ///< The built-in attribute `name` of `owner`: a view or a method.
    library,    ///< Something from outside the script, whose dotted name is `name`.
    module,
    variables,  ///< The dict of `owner`'s attributes.
    frame,      ///< A call or a comprehension, within the scope `owner`.
    function,   ///< Defined by `node` in the scope `owner`, as is a class.
    class_,
    instance,
    method,  ///< A function whose first argument is `owner`.
  };

  Kind kind;
  const Node* node = nullptr;
  Thing* owner = nullptr;
  std::string name{};
  Module* module = nullptr;
  const Effects* maker = nullptr;
  /// By attribute or variable. Items are under "[" and their key, if that is a constant.
  std::map<std::string, Things> fields{};
};

/// A field of a Thing.
using Place = std::pair<Thing*, std::string>;

/// As a field's name, it stands for each of them.
inline const std::string any_field = "*";

struct Effects {
  std::set<Place> reads;
  /// The variables of its module that it assigns itself.
  std::set<Place> binds;
  /// All else that it changes.
  std::set<Place> writes;
  /// What a star import copies: each variable with its source.
  std::set<std::pair<Place, Place>> copies;
  Things imports;
};

/// Adds the Thing and all that it may hold. Modules and libraries are left out.
void add_reachable(Thing* thing, Things& found);

/// Importing "a.b" imports "a" and then "a.b".
struct ImportStep {
  std::string name;
  /// Null unless it is a neighbouring file.
  Module* file;
};

/// What `from package import name` may import besides the package.
inline std::string submodule_name(const std::string& package, const std::string& name) {
  return package + (package.ends_with('.') ? "" : ".") + name;
}

class EffectAnalysis {
 public:
  using Finder = std::function<std::vector<ImportStep>(const std::string& name, const Span& from)>;

  explicit EffectAnalysis(Finder finder) : finder_(std::move(finder)) {}

  /// The effects of reading a variable and calling it, once solve() has run.
  const Effects& add_root(Module& module, const std::string& name);
  void solve();

  const std::vector<Thing*>& modules() const { return modules_; }
  /// Null if nothing imports it.
  Thing* find(const Module& module) const;
  const Effects& of(const Node& statement) const { return effects_.at(&statement); }
  /// NumPy's settings for floating-point errors, if any statement may make one raise.
  const std::optional<Place>& error_settings() const { return error_settings_; }

 private:
  using Sort = Thing::Kind;

  struct Arguments {
    std::vector<Things> positional{};
    std::map<std::string, Things> named{};
    /// Those that may go to any parameter.
    Things loose{};

    Things all() const;
    Things at(std::size_t k) const;
    /// Those that receive the result of a library's function.
    Things outputs(const std::string& name, bool is_method) const;
  };

  /// Where a call is written, and whether its result is thrown away.
  struct Site {
    const Node* node;
    bool for_effect = false;
  };

  struct Root {
    Place variable;
    Effects effects;
  };

  // heap.cpp
  Thing* thing(Sort kind, const Node* node, Thing* owner, const std::string& name = "");
  Thing* allocate(Sort kind, const Node& site, const Things& items, const std::string& name = "");
  Thing* library(const std::string& name);
  Thing* module_thing(Module& module);
  void flow(const Things& values, Thing* holder, const std::string& field);
  void write(Thing* holder, const std::string& field);
  void mutate(const Things& values);
  Things field(Thing* holder, const std::string& name);
  Things members(Thing* type, const std::string& name);
  Things attribute(const Things& objects, const std::string& name, const Node& site);
  void store_attribute(const Things& objects, const std::string& name, const Things& values);
  Things items(const Things& objects, const std::string& key = "");
  void store_item(const Things& objects, const std::string& key, const Things& values);
  static Things held_by(const Things& objects);

  // effects.cpp
  void begin(Effects& effects, Thing* module);
  const NameSet& locals_of(const Node& scope);
  Thing* home_of(const std::string& name);
  Things lookup(const std::string& name);
  void bind(const std::string& name, const Things& values);
  void assign(const Node& target, const Things& values);
  Things walk(const Node& node);
  Things walk_children(const Node& node);
  Things display(const Node& node);
  Things comprehension(const Node& node);
  Things definition(const Node& node);
  void update(const Node& statement);
  Thing* import_module(const std::string& name, const Node& site);
  void import(const Node& statement);

  // calls.cpp
  Things call_expression(const Node& node, bool for_effect);
  Things call(const Things& callees, const Arguments& given, const Site& site);
  Things call_wrapper(Thing* wrapper, const Arguments& given, const Site& site);
  Things call_function(Thing* function, const Arguments& given);
  Things construct(Thing* type, const Arguments& given, const Node& site);
  Things special(const Things& objects, const std::string& name, const Things& operands);
  Things use(const Things& objects, const Things& operands);
  std::optional<Things> reflect(const std::string& name, const Arguments& given, const Node& site);
  void run_text(const std::string& name, const Node& site);
  void library_writes(const std::string& name, const Things& self, const Arguments& given,
                      const Site& site);
  void use_stream(Thing* library, const std::string& function, const Node& site);
  Things call_back(const std::string& function, const Arguments& given, const Things& operands,
                   const Node& site);
  Thing* library_result(const std::string& name, const Things& operands, Things contents,
                        const Node& site);
  Things call_library(const std::string& name, const Things& self, const Arguments& given,
                      const Site& site);

  Finder finder_;
  std::map<std::tuple<Sort, const Node*, const Thing*, std::string, const Effects*>, Thing> things_;
  std::vector<Thing*> modules_;
  std::map<const Node*, Effects> effects_;
  std::deque<Root> roots_;
  std::optional<Place> error_settings_;
  /// The libraries whose generators anything seeds, and those that the entry seeds before it draws.
  Things seeded_;
  Things seeded_by_entry_;
  std::map<const Node*, NameSet> locals_;
  /// The code that constant strings given to exec() and eval() spell.
  std::map<const Node*, Node> texts_;
  bool changed_ = false;

  /// Of the top-level statement being walked.
  Effects* now_ = nullptr;
  Thing* scope_ = nullptr;
  /// The frames that it has entered in this pass.
  Things entered_;
  /// The library objects that are passing a call on to what they hold.
  Things forwarding_;
};

/// The text of a constant string, and otherwise `any_field`.
std::string name_spelt_by(const Node& node);

}  // namespace triode::python
