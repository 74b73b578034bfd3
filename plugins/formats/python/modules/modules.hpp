// Modules that are read from text: the driver's file, its neighbours, and plugins' Python.

#pragma once

#include "../evaluator/evaluator.hpp"

namespace triode::python {

class Script;

class Modules {
 public:
  explicit Modules(Evaluator& evaluator);
  ~Modules();

  Module& load(const std::shared_ptr<const SourceFile>& source);
  Module& library_module(const std::string& name, std::string_view text);
  /// Runs as much of a file's top level as its entry function needs, and gives that function.
  std::optional<Value> start(Module& main, const std::string& entry);
  /// Null if the function comes from a host.
  Script* script() const { return script_.get(); }
  std::optional<Value> member(Module& module, const std::string& name);
  void import(const Node& statement);

  // definitions.cpp
  std::optional<Functions::Definition> definition(const std::string& qualified);
  Value builtin(const std::string& qualified);
  std::optional<Value> stand_in(const std::string& qualified);
  /// See Functions::Source.
  bool takes_python_values(const std::string& qualified) const;

 private:
  Value import_module(const std::string& name);
  std::optional<Value> registered_in_files(const std::string& qualified);

  Evaluator& e_;
  std::map<std::string, Module> modules_;
  std::map<const char*, Module> libraries_;
  NameSet with_python_values_;
  std::unique_ptr<Script> script_;
};

}  // namespace triode::python
