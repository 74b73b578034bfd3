// The host's values, and the parameters that its inputs become.

#pragma once

#include "../evaluator/evaluator.hpp"

namespace triode::python {

class Inputs {
 public:
  explicit Inputs(Evaluator& evaluator) : e_(evaluator) {}

  /// `name` is what the parameters that it needs are called after.
  Value receive(const HostValue& value, const std::string& name);
  std::vector<Value> receive_items(const HostValue& value, const std::string& name);
  const Value& received(int handle) const { return received_.at(handle); }
  /// The host's handle of the value, if it came from there.
  std::optional<int> handle_of(const Value& value) const;
  /// The same for a list, or for the dict whose values it is.
  std::optional<int> holder_of(const Value& list) const;

  /// A name like `wanted` that no parameter has yet.
  std::string parameter_name(const std::string& wanted);
  /// The host's handle of what a parameter is given; -1 if nothing is.
  int input_of(const Parameter& parameter) const;
  void pin_short_axes();

  // An array of a subclass counts as a plain one. Whatever NumPy computes from it would be of the
  // subclass too, even a sum, so these refuse every use that could tell.
  std::optional<Value> subclass_attribute(const Value& array, const std::string& name);
  void require_no_subclass(const Value& value, const char* use) const;
  void check_subclasses(const Program& program) const;
  const FlatSet<Container>& read_only() const { return read_only_; }

 private:
  Value receive_input(const HostValue& value, const std::string& wanted);
  Value receive_function(const HostValue& value);
  /// Nothing if the program is to serve any sizes or value of that input.
  std::optional<std::int64_t> example_for(const std::string& input, std::int64_t value) const;
  Layout layout_of(const Tensor& tensor, const std::string& name, const std::vector<int>& order);

  Evaluator& e_;
  std::map<int, Value> received_;
  std::map<std::string, int> inputs_;
  std::vector<std::pair<Container, Tensor>> arrays_;
  /// Those whose short axes the host has seen change.
  FlatSet<Container> resized_;
  FlatSet<Container> read_only_;
  std::set<int> subclassed_;
};

}  // namespace triode::python
