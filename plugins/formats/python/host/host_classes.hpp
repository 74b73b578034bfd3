// The host's classes and their instances.
//
// Besides real attributes, the host answers questions that are spelt like them:
//
//   "<class>"      of a class: (name, kind, frozen, obstacle, fields), where a field is
//                  (name, keyword_only, is_factory, default) or, without a default, the first two;
//   "<abstract>"   of a class: whether it has a metaclass, and so may claim any instance;
//   "<owns>name"   of a class: whether it defines the member itself;
//   "<role>name"   of a class or an instance: "method", "property", "value", or "" if the class
//                  has no such member. If a plugin may define the member instead, a space follows,
//                  and the qualified name of the plugin's class;
//   "<library>name"  of anything: the class of that qualified name, if a plugin covers it;
//   "<covered>"    of a class: that qualified name, or "";
//   "<apply>name"  of anything: what that function of a plugin's host source makes of it, and with
//                  "<call>name", of nothing. Each call asks again;
//   "<hold>", "<hold with gil>"  of a context manager: has each call of the program run within it;
//   "<written>name"  likewise: whether it is a method that somebody wrote in Python;
//   "<settable>name"  of an instance: "own" or "new" if assigning the attribute runs no code and
//                  it has or lacks one of its own, and otherwise "";
//   "<itself>", "<name>"  of anything: its description again, and what the user calls it;
//   "<length>"     of a list: an input. The host may have the function read afresh, with a list
//                  that `varies`;
//   "<contents>"   of a list: it as `numbers` or `packed` if it can be, or else as "<items>";
//   "<packed>"     of what is `packed`, whose `text` is empty for a list: its tuple of arrays;
//   "<pack>"       of a list or a dict: has the function read afresh with it `packed`, if it can
//   be;
//   "<items>"      of a list: it with its items;
//   "<logs>level how name"  whether a logger takes such messages: the object if `how` is "own", the
//                  one that is "named", or that of the "module"'s functions. Each call asks again;
//   "<numba>types"  of a function of Numba's: the dtype of its result, if it may be inlined or is a
//                  ufunc, and otherwise "";
//   "<has>type.name"  of anything: whether values of a built-in or NumPy type have the attribute;
//   "<members>"    of anything: a tuple of them if it is a small set, and otherwise missing;
//   "<dtype>"      of a value that has an element type: its dtype, as docs/plugins.md describes it;
//   "<types>"      of a function in DaCe's dialect: a dict of the text of its parameters' types.

#pragma once

#include "../evaluator/evaluator.hpp"

namespace triode::python {

class HostClasses {
 public:
  explicit HostClasses(Evaluator& evaluator) : e_(evaluator) {}

  std::shared_ptr<const Class> host_class(int handle);
  /// What a class statement binds: the host's class of the same name, if this is a plugin's for it.
  Value as_lender(const std::shared_ptr<Class>& type);
  /// An instance of the class that has the rules of its element type, if a plugin provides that.
  std::optional<Value> as_elements(const HostValue& value, const std::string& name);
  std::optional<Class::Member> plugin_member(int handle, const std::string& name);
  std::optional<Class::Member> host_member(const Class& type, const std::string& name);
  bool has_attribute(const HostObject& object, const std::string& name);
  Value host_attribute(const HostObject& object, const std::string& name);
  /// The handles of the host's classes that it belongs to, in their order of precedence.
  std::vector<int> ancestry(const Value& value);
  Value super_object();
  Value inherited(const Super& object, const std::string& name);
  void check_host_properties() const;

 private:
  Evaluator& e_;
  std::map<int, std::shared_ptr<const Class>> host_classes_;
  /// Plugins' classes that lend members to the host's, by qualified name.
  std::map<std::string, std::shared_ptr<const Class>> lenders_;
};

}  // namespace triode::python
