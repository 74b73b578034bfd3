// One SDFG as it is being written.
//
// Each operation gets a state, or a loop or a conditional of its own. A map's body is one tasklet
// if it can be, and otherwise a nested SDFG that is given whole arrays.

#pragma once

#include <nlohmann/json.hpp>

#include <triode/ir/cursor.hpp>

#include "tasklet.hpp"

namespace triode::sdfg {

using Document = nlohmann::json;

/// What all the SDFGs of a file share.
struct Writing {
  Names names{identifier};
  std::set<std::string> exceptions{};
  std::vector<std::string> sources{};
  bool allocates = false;
  int blocks = 0;
};

Document code_block(const std::string& text, const char* language = "Python");

class GraphWriter {
 public:
  GraphWriter(Writing& writing, Cursor inside)
      : writing_(writing), names_(writing.names), at_(std::move(inside)) {}

  // data.cpp
  void add_symbol(const Symbol& symbol);
  void add_argument(const Container& array, bool may_alias, bool by_value);

  // control.cpp
  Document write(const std::string& name, const Region& body, const std::optional<Cursor>& first);

 private:
  /// Blocks that run one after the other. Each is reached by an edge with its assignments.
  struct Chain {
    std::vector<std::pair<Document, Document>> blocks;
    Document pending = Document::object();
  };

  /// A loop, with the symbol that says how an inner loop has left it: 1 to break, 2 to continue.
  struct Loop {
    std::string flag{};
  };

  /// The nodes and edges of a state.
  struct State {
    Document nodes = Document::array();
    Document edges = Document::array();
  };

  // data.cpp
  std::string size(const Sym& value) const { return sympy(value, at_.facts(), names_); }
  Document ranges(const Index& first, const Index& last) const;
  Document memlet(const Connection& connection, bool whole) const;
  Document descriptor(const Container& array, const char* kind, bool transient) const;
  void declare(const Container& local, Chain& chain);
  Container declare_scalar(const std::string& name, DType dtype);
  void carry(const Carry& carry, Chain& chain);

  // dataflow.cpp
  int add_node(State& state, const char* type, const std::string& label, Document attributes,
               int scope = -1) const;
  void add_edge(State& state, int from, const std::string& out, int to, const std::string& in,
                Document data) const;
  int access(State& state, const Container& array, bool is_output, bool through_views) const;
  Document state_block(State state);
  /// A state with one node, within the maps over `dims`.
  Document computation(const char* type, Document attributes,
                       const std::vector<Connection>& connections,
                       const std::vector<Dim>& dims = {}, bool sequential = false);
  Document tasklet(const Region& body, const Nest* nest = nullptr);
  Document nested(const Cursor& map);
  Document call(const Call& call);

  // control.cpp
  std::string label(const std::string& hint);
  Document block(const char* type, const std::string& hint,
                 Document attributes = Document::object());
  void append(Chain& chain, Document block);
  void assign(Chain& chain, const std::string& symbol, const std::string& value);
  Document holding(Document region, Chain chain);
  Document conditional(
      const std::vector<std::pair<std::string, std::function<void(Chain&)>>>& arms);
  /// As an edge or a condition can read it.
  std::string value_of(const Expr& value, Chain& chain);
  void loop(const Cursor& at, std::size_t depth, Chain& chain);
  void leave(const Exit& exit, Chain& chain);
  void emit(const Cursor& at, Chain& chain);
  void emit(const Region& region, const std::optional<Cursor>& first, Chain& chain);

  Writing& writing_;
  Names& names_;
  /// The operation that is being written.
  Cursor at_;
  Document arrays_ = Document::object();
  Document symbols_ = Document::object();
  FlatSet<Symbol> given_symbols_;
  FlatSet<Container> given_arrays_;
  /// The temporaries that a Carry hands on, and all that it hands them to.
  FlatSet<Container> handed_on_;
  std::vector<Container> references_;
  /// Views that start past their base's first element are views of these.
  std::map<Container, Container> flat_bases_;
  std::vector<Loop> loops_;
};

}  // namespace triode::sdfg
