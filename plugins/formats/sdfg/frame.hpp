// One SDFG as it is being read: its symbols and its data, where the builder stands.
//
// A symbol that an edge assigns lives in a scalar. While its value is known as an expression, that
// is used instead, so that counted loops and their subscripts stay symbolic.

#pragma once

#include <set>

#include "../dace/code.hpp"
#include "json.hpp"

namespace triode::sdfg {

using dace::Elements;
using dace::Port;
using dace::Typed;
using python::Kind;
using python::Node;

using NameSet = std::set<std::string>;

struct Range {
  Sym begin;
  Sym count;
  Sym step = 1;
};

using Subset = std::vector<Range>;

/// An array as a descriptor sees it: the elements, with the strides that the file gives them.
struct Data {
  Elements elements;
  std::vector<Sym> strides;

  Data part(const Subset& subset) const;
};

/// What all the SDFGs of a file share.
struct Reading {
  Builder builder;
  std::string path;
  std::vector<std::shared_ptr<const SourceFile>> sources{};
  /// What a refusal is about.
  std::string place = "its start";
  /// The scalars of symbols, which are dropped if nothing reads them.
  FlatSet<Container> variables{};
  int depth = 0;
};

class Frame {
 public:
  Frame(Reading& reading, const Json& graph);

  Reading& reading;
  Builder& builder;
  const Json& graph;

  /// Puts the builder's span at an object's line, and names the object in refusals.
  void visit(const Json& object, const std::string& what);

  // expressions.cpp
  static Node expression(const std::string& text);
  static Node statements(const std::string& text);
  /// SymPy's syntax and meaning.
  Sym symbolic(const Json& value);
  Subset subset(const Json& value);
  dace::Surroundings surroundings();
  Typed evaluate(const Node& node) { return dace::Code(surroundings()).evaluate(node); }

  // symbols.cpp
  /// Gives a free symbol of the outermost SDFG its parameter.
  Typed parameter(const std::string& name);
  std::optional<Typed> value(const std::string& name);
  void bind(const std::string& name, const Typed& value) { known_.insert_or_assign(name, value); }
  void assign(const std::string& name, const Typed& value);
  /// The value that a free symbol of a nested SDFG starts with.
  void define(const std::string& name, const Typed& value) { fixed_.insert_or_assign(name, value); }
  /// For the second arm of a branch, which still knows what the first has changed.
  std::map<std::string, Typed> snapshot() const { return known_; }
  void restore(const std::map<std::string, Typed>& known) { known_ = known; }
  /// For code that may run again after they have been assigned.
  void forget(const NameSet& names);
  /// A block that may or may not run. What it learns does not outlast it.
  Builder::Block record(const Sym& given, const std::function<void()>& body);
  /// What a block, an edge or a whole graph assigns.
  static NameSet assigned_by(const Json& part);

  // data.cpp
  const Json& descriptor(const std::string& name) const;
  DType dtype(const Json& type) const;
  /// Declares a transient where the builder stands.
  void allocate(const std::string& name, bool zeroed);
  /// The same for one whose shape is only now known, unless it has its storage already.
  void provide(const std::string& name, bool is_read);
  /// Gives a reference new storage of its own shape.
  void renew(const std::string& reference);
  /// A nested SDFG's name for a stream, or for the element that is being consumed.
  void receive(const std::string& name, const Port& given);
  Container declare_argument(const std::string& name);
  /// The descriptor's shape and strides on the memory that starts at `origin`'s first element.
  Data alias(const std::string& name, const Data& origin);
  void set_data(const std::string& name, const Data& data) { data_.insert_or_assign(name, data); }
  void rebind(const std::string& reference, const Data& origin);
  const Data& data(const std::string& name);
  const dace::Stream* stream(const std::string& name);
  /// Whether its shape is the same throughout the SDFG.
  bool has_fixed_shape(const std::string& name) const;

  /// Whether symbols that nothing defines are the caller's.
  bool outermost = false;

 private:
  Layout layout(const Json& described, std::vector<Sym>& strides);
  Data whole_of(const std::string& name, const Container& container, std::vector<Sym> strides);
  std::optional<Port> constant(const std::string& name);

  Builder::Block start_;
  NameSet assigned_;
  std::map<std::string, Typed> known_;
  std::map<std::string, Typed> fixed_;
  std::map<std::string, Container> scalars_;
  std::vector<std::string> log_;
  std::map<std::string, Data> data_;
  std::map<std::string, Elements> constants_;
  std::map<std::string, dace::Stream> streams_;
  /// Transients whose storage ended with a block.
  NameSet lapsed_;
};

/// The names in an expression or a statement.
NameSet names_in(const Node& node);

// control.cpp
void emit_graph(Frame& frame);
// state.cpp
void emit_state(Frame& frame, const Json& state, const NameSet& own_transients);
// library.cpp
void emit_library_node(Frame& frame, const Json& node, const std::map<std::string, Port>& inputs,
                       const std::map<std::string, Port>& outputs);

}  // namespace triode::sdfg
