// A state's dataflow, in an order that its edges allow.

#include "../dace/foreign.hpp"
#include "../dace/maps.hpp"
#include "frame.hpp"
#include "support_code.hpp"

namespace triode::sdfg {
namespace {

constexpr int most_depth = 64;

struct Edge {
  int source;
  int target;
  std::string from;
  std::string to;
  const Json* memlet;

  const Json& operator[](const char* key) const { return attribute(*memlet, key); }
  bool is_empty() const { return (*this)["data"].is_null(); }
};

class State {
 public:
  State(Frame& frame, const Json& state, const NameSet& own)
      : frame_(frame),
        builder_(frame.builder),
        nodes_(field(state, "nodes")),
        in_(nodes_.size()),
        out_(nodes_.size()) {
    for (const Json& edge : field(state, "edges")) {
      const Edge made{id_in(field(edge, "src")), id_in(field(edge, "dst")),
                      text(field(edge, "src_connector")), text(field(edge, "dst_connector")),
                      &attribute(edge, "data")};
      out_.at(made.source).push_back(made);
      in_.at(made.target).push_back(made);
    }
    for (const std::string& name : own) place(name);
  }

  /// The members of a scope, depth first as DaCe takes them. A scope within counts as one.
  void emit_scope(int scope) {
    for (const auto& [name, zeroed] : transients_[scope]) frame_.allocate(name, zeroed);
    std::map<int, int> waiting;
    for (int node = 0; node < std::ssize(nodes_); ++node) {
      if (scope_of(node) != scope || is(node, "Exit")) continue;
      waiting[node] = static_cast<int>(
          std::ranges::count_if(in_[node], [&](const Edge& edge) { return edge.source != scope; }));
    }
    std::vector<int> ready;
    for (auto node = waiting.rbegin(); node != waiting.rend(); ++node)
      if (node->second == 0) ready.push_back(node->first);
    std::size_t done = 0;
    for (; !ready.empty(); ++done) {
      const int node = ready.back();
      ready.pop_back();
      emit(node);
      for (const Edge& edge :
           out_.at(is(node, "Entry") ? id_in(field(nodes_[node], "scope_exit")) : node))
        if (waiting.contains(edge.target) && --waiting[edge.target] == 0)
          ready.push_back(edge.target);
    }
    if (done < waiting.size())
      builder_.refuse("its dataflow has a cycle, or an edge that skips a scope");
  }

 private:
  bool is(int node, const char* kind) const { return type_of(nodes_.at(node)).ends_with(kind); }
  bool is_code(int node) const {
    return !is(node, "AccessNode") && !is(node, "Entry") && !is(node, "Exit");
  }
  int scope_of(int node) const { return id_in(field(nodes_.at(node), "scope_entry")); }
  std::string name_of(int node) const { return text(attribute(nodes_[node], "data")); }
  bool is_view(int node) const {
    return is(node, "AccessNode") && type_of(frame_.descriptor(name_of(node))).ends_with("View");
  }

  std::vector<int> scopes_around(int node) const {
    std::vector<int> scopes{scope_of(node)};
    while (scopes.back() >= 0 && scopes.size() <= nodes_.size())
      scopes.push_back(scope_of(scopes.back()));
    return scopes;
  }

  /// A transient is private to the innermost scope that holds all its nodes.
  void place(const std::string& name) {
    std::optional<std::vector<int>> common;
    bool zeroed = false;
    for (int node = 0; node < std::ssize(nodes_); ++node) {
      const auto passes_it = [&](const Edge& edge) {
        return edge["data"] == name && is_code(edge.source) && is_code(edge.target);
      };
      if (is(node, "AccessNode") ? name_of(node) != name
                                 : std::ranges::none_of(out_[node], passes_it))
        continue;
      zeroed |= attribute(nodes_[node], "setzero") == true;
      const std::vector<int> own = scopes_around(node);
      if (!common) common = own;
      std::erase_if(*common, [&](int scope) { return std::ranges::count(own, scope) == 0; });
    }
    transients_[common && !common->empty() ? common->front() : -1].emplace_back(name, zeroed);
  }

  /// The node at which the edge's path through scopes begins, or ends.
  int end_of(Edge edge, bool forwards) const {
    for (std::size_t steps = 0; steps <= nodes_.size(); ++steps) {
      const int node = forwards ? edge.target : edge.source;
      const std::string& connector = forwards ? edge.to : edge.from;
      if ((!is(node, "Entry") && !is(node, "Exit")) ||
          !connector.starts_with(forwards ? "IN_" : "OUT_"))
        return node;
      const std::vector<Edge>& others = forwards ? out_[node] : in_[node];
      const auto next = forwards
                            ? std::ranges::find(others, "OUT_" + connector.substr(3), &Edge::from)
                            : std::ranges::find(others, "IN_" + connector.substr(4), &Edge::to);
      if (next == others.end()) break;
      edge = *next;
    }
    builder_.refuse("the path of '{}' through a scope is broken", text(edge["data"]));
  }

  /// The edge that says what a view is a view of, and whether it leaves the view.
  std::pair<Edge, bool> binding_of(int view) const {
    std::vector<std::pair<Edge, bool>> found;
    for (const bool forwards : {false, true}) {
      for (const Edge& edge : forwards ? out_[view] : in_[view]) {
        if ((forwards ? edge.from : edge.to) == "views") return {edge, forwards};
        if (!edge.is_empty() && is(end_of(edge, forwards), "AccessNode"))
          found.emplace_back(edge, forwards);
      }
    }
    if (found.empty()) builder_.refuse("the view '{}' is not bound to anything", name_of(view));
    const auto names_other = std::ranges::find_if(
        found, [&](const auto& one) { return one.first["data"] != name_of(view); });
    return names_other == found.end() ? found.front() : *names_other;
  }

  bool binds(const Edge& edge) const {
    const auto by = [&](int node) {
      return is_view(node) && binding_of(node).first.memlet == edge.memlet;
    };
    return by(edge.source) || by(edge.target);
  }

  Data whole(int node, std::size_t depth = 0) {
    if (!is_view(node)) return frame_.data(name_of(node));
    if (depth > nodes_.size()) builder_.refuse("the view '{}' is a view of itself", name_of(node));
    const auto [edge, forwards] = binding_of(node);
    const int viewed = end_of(edge, forwards);
    const Data origin = whole(viewed, depth + 1);
    const Json& subset = edge[edge["data"] == name_of(viewed) ? "subset" : "other_subset"];
    return frame_.alias(name_of(node),
                        subset.is_null() ? origin : origin.part(frame_.subset(subset)));
  }

  /// What an edge of a tasklet or another computation reaches.
  Data reached(const Edge& edge, bool forwards) {
    const int node = end_of(edge, forwards);
    const bool named = is(node, "AccessNode") && edge["data"] == name_of(node);
    const Data all = named ? whole(node) : frame_.data(text(edge["data"]));
    return edge["subset"].is_null() ? all : all.part(frame_.subset(edge["subset"]));
  }

  static std::shared_ptr<const Node> resolution_of(const Edge& edge) {
    return text(edge["wcr"]).empty()
               ? nullptr
               : std::make_shared<const Node>(Frame::expression(text(edge["wcr"])));
  }

  Port port(const Edge& edge, bool forwards) {
    const bool dynamic = edge["dynamic"] == true || text(edge["num_accesses"]) == "-1";
    if (!forwards && edge.from == "OUT_stream" && consumed_.contains(edge.source))
      return {Typed{consumed_.at(edge.source)}};
    if (const dace::Stream* stream = frame_.stream(text(edge["data"]))) return {*stream, dynamic};
    return {reached(edge, forwards).elements, dynamic, forwards ? resolution_of(edge) : nullptr};
  }

  /// An output with several edges is written through the first, and copied to the others.
  void compute(int node, const std::function<void(const std::map<std::string, Port>&,
                                                  const std::map<std::string, Port>&)>& run) {
    std::map<std::string, Port> inputs;
    std::map<std::string, Port> outputs;
    for (const Edge& edge : in_[node])
      if (!edge.is_empty()) inputs.emplace(edge.to, port(edge, false));
    std::vector<std::pair<Container, Port>> fanned;
    for (const Edge& edge : out_[node]) {
      if (edge.is_empty()) continue;
      const Port target = port(edge, true);
      const auto* array = std::get_if<Elements>(&target.what);
      if (std::ranges::count(out_[node], edge.from, &Edge::from) == 1 || !array ||
          !array->is_single() || target.dynamic) {
        if (!outputs.emplace(edge.from, target).second)
          builder_.refuse("the connector '{}' has several edges", edge.from);
        continue;
      }
      Memlet held{Container::temporary(edge.from, array->dtype)};
      if (outputs
              .emplace(edge.from,
                       Port{Elements{array->dtype, {}, [held](const Index&) { return held; }}})
              .second)
        builder_.declare(held.container);
      fanned.emplace_back(std::get<Elements>(outputs.at(edge.from).what).first().container, target);
    }
    run(inputs, outputs);
    for (const auto& [held, target] : fanned)
      code().store(std::get<Elements>(target.what).first(), {Expr(Memlet{held})},
                   target.resolution);
  }

  dace::Code code() { return dace::Code(frame_.surroundings()); }

  void copy(const Edge& edge, int source, int target) {
    const bool names_source = edge["data"] == name_of(source) &&
                              (name_of(source) != name_of(target) || edge["is_data_src"] != false);
    const auto part = [&](int node, bool named) {
      const Json& subset = edge[named ? "subset" : "other_subset"];
      return subset.is_null() ? whole(node) : whole(node).part(frame_.subset(subset));
    };
    const auto side = [&](int node, bool named) {
      const dace::Stream* stream = frame_.stream(name_of(node));
      return stream ? Port{*stream} : Port{part(node, named).elements, false, resolution_of(edge)};
    };
    if (edge.to == "set") return frame_.rebind(name_of(target), part(source, names_source));
    Port from = side(source, names_source);
    Port to = side(target, !names_source);
    auto* named = std::get_if<Elements>(&(names_source ? from : to).what);
    auto* other = std::get_if<Elements>(&(names_source ? to : from).what);
    // The end that has no subset takes as much as the other gives, from its first element.
    if (named && other && edge["other_subset"].is_null() &&
        named->shape.size() == other->shape.size() &&
        product(named->shape) != product(other->shape))
      other->shape = named->shape;
    dace::move(frame_.surroundings(), from, to);
  }

  /// A copy into a scope happens at its target, and any other at its source.
  void access(int node) {
    for (const Edge& edge : in_[node]) {
      if (edge.is_empty() || !is(edge.source, "Entry") || binds(edge)) continue;
      if (edge.from == "OUT_stream" && consumed_.contains(edge.source)) {
        code().store(whole(node).elements.first(), {consumed_.at(edge.source)}, nullptr);
      } else if (const int source = end_of(edge, false); is(source, "AccessNode")) {
        copy(edge, source, node);
      }
    }
    for (const Edge& edge : out_[node]) {
      if (edge.is_empty() || is(edge.target, "Entry") || binds(edge)) continue;
      const int target = end_of(edge, true);
      // A node may stand inside a scope for the very array that its edge leads out to.
      const bool passes = is(edge.target, "Exit") && name_of(target) == name_of(node) &&
                          edge["other_subset"].is_null();
      if (is(target, "AccessNode") && !passes) copy(edge, node, target);
    }
  }

  void map(int entry) {
    const Builder::Block outer = frame_.record(1, [&] {
      for (const Edge& edge : in_[entry])
        if (!edge.is_empty() && !edge.to.starts_with("IN_"))
          frame_.bind(edge.to,
                      Typed::integer(builder_.symbol(Expr(reached(edge, false).elements.first()))));
      const Json& names = attribute(nodes_[entry], "params");
      const Json& ranges = field(attribute(nodes_[entry], "range"), "ranges");
      std::vector<Dim> dims;
      Sym inside = 1;
      for (std::size_t k = 0; k < names.size(); ++k) {
        const Range range = frame_.subset({{"ranges", Json::array({ranges.at(k)})}}).front();
        const Symbol index(text(names[k]));
        dims.push_back(range.step == 1 ? Dim{index, range.begin, range.begin + range.count}
                                       : Dim{index, 0, range.count});
        inside = inside && dims.back().contains(index);
        frame_.bind(
            index.name(),
            Typed::integer(range.step == 1 ? index : range.begin + range.step * Sym(index)));
      }
      if (dims.empty()) builder_.refuse("a map needs a parameter");
      Builder::Block body = frame_.record(inside, [&] { emit_scope(entry); });
      for (; dims.size() > 1; dims.pop_back())
        body = builder_.record(1, false, [&] {
          builder_.attach(Nest{Nest::Kind::loop, {dims.back()}, Region(), dace::further_index},
                          {body});
        });
      // DaCe itself makes inner maps sequential, and those may yet be collapsed into outer ones.
      const bool is_sequential = attribute(nodes_[entry], "schedule") == "Sequential" &&
                                 scope_of(entry) < 0 && frame_.reading.depth == 0;
      builder_.attach(Nest{Nest::Kind::loop, dims, Region(),
                           is_sequential ? dace::first_sequential_index : dace::first_index},
                      {body});
    });
    builder_.splice(outer);
  }

  void consume(int entry) {
    const auto edge = std::ranges::find(in_[entry], "IN_stream", &Edge::to);
    const dace::Stream* stream =
        edge == in_[entry].end() ? nullptr : frame_.stream(text((*edge)["data"]));
    if (stream == nullptr || text(attribute(nodes_[entry], "chunksize"), "1") != "1")
      builder_.refuse("a consume scope must take one element at a time from a stream");
    const dace::Stream queue = *stream;
    const Node stop = Frame::expression(text(attribute(nodes_[entry], "condition"), "False"));
    const auto body = [&](const Expr& element) {
      consumed_.insert_or_assign(entry, element);
      builder_.splice(frame_.record(1, [&] {
        frame_.bind(text(attribute(nodes_[entry], "pe_index")), Typed::integer(0));
        emit_scope(entry);
      }));
    };
    std::optional<Expr> stops;
    queue.drain(builder_, body, [&] {
      builder_.splice(frame_.record(1, [&] { stops = dace::truth(frame_.evaluate(stop)); }));
      return *stops;
    });
  }

  void nested(int node) {
    const Json& graph = attribute(nodes_[node], "sdfg");
    if (!graph.is_object()) builder_.refuse("its SDFG is in another file, which is not supported");
    if (++frame_.reading.depth > most_depth)
      builder_.refuse("SDFGs are nested more than {} deep", most_depth);
    std::map<std::string, Typed> symbols;
    for (const auto& [name, value] : attribute(nodes_[node], "symbol_mapping").items()) {
      const Node expression = Frame::expression(text(value));
      const Json& type = field(attribute(graph, "symbols"), name.c_str());
      const bool is_index = is_integer(frame_.dtype(type));
      symbols.emplace(
          name, is_index ? Typed{Expr(frame_.symbolic(value)), frame_.dtype(type) != DType::i64}
                         : Typed{builder_.hold(frame_.evaluate(expression).expr)});
    }
    std::vector<std::pair<std::string, Port>> streams;
    std::vector<std::pair<std::string, Data>> arrays;
    for (const bool forwards : {false, true}) {
      for (const Edge& edge : forwards ? out_[node] : in_[node]) {
        const std::string& name = forwards ? edge.from : edge.to;
        if (edge.is_empty()) continue;
        frame_.stream(text(edge["data"]))
            ? void(streams.emplace_back(name, port(edge, forwards)))
            : void(arrays.emplace_back(name, reached(edge, forwards)));
      }
    }
    Frame inner(frame_.reading, graph);
    for (const auto& [name, value] : symbols) inner.define(name, value);
    for (const auto& [name, origin] : arrays) inner.set_data(name, inner.alias(name, origin));
    for (const auto& [name, given] : streams) inner.receive(name, given);
    emit_graph(inner);
    --frame_.reading.depth;
  }

  void emit(int node) {
    const Json& json = nodes_[node];
    const std::string kind = type_of(json);
    frame_.visit(json, format("the {}", kind));
    if (kind == "AccessNode") return access(node);
    if (kind == "MapEntry") return map(node);
    if (kind == "ConsumeEntry") return consume(node);
    if (kind == "NestedSDFG") return nested(node);
    if (kind != "Tasklet" && !json.contains("classpath"))
      builder_.refuse("this kind of node is not supported");
    if (text(attribute(json, "code")).starts_with(fresh_storage) && out_[node].size() == 1)
      return frame_.renew(name_of(out_[node].front().target));
    compute(node, [&](const auto& inputs, const auto& outputs) {
      if (kind != "Tasklet") return emit_library_node(frame_, json, inputs, outputs);
      const Json& source = attribute(json, "code");
      const std::string language = text(field(source, "language"), "Python");
      if (language == "Python") return code().run(Frame::statements(text(source)), inputs, outputs);
      if (language != "CPP") builder_.refuse("code in {} is not supported", language);
      for (const char* key : {"code_global", "code_init", "code_exit"})
        if (!text(attribute(json, key)).empty()) builder_.refuse("its {} is not supported", key);
      dace::run_cpp(frame_.surroundings(), text(source), inputs, outputs);
    });
  }

  Frame& frame_;
  Builder& builder_;
  const Json& nodes_;
  std::vector<std::vector<Edge>> in_;
  std::vector<std::vector<Edge>> out_;
  /// By scope, with whether each starts as zeros.
  std::map<int, std::vector<std::pair<std::string, bool>>> transients_;
  /// The current element of each consume scope.
  std::map<int, Expr> consumed_;
};

}  // namespace

void emit_state(Frame& frame, const Json& state, const NameSet& own_transients) {
  State(frame, state, own_transients).emit_scope(-1);
}

}  // namespace triode::sdfg
