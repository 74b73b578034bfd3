// Control flow. A graph of blocks is structured along its dominator tree, after Ramsey's "Beyond
// Relooper": a block that several edges lead to follows a loop that runs once, which those edges
// leave. A cycle that can be entered at two places becomes a loop that dispatches on a number.

#include <triode/analysis/footprint.hpp>

#include "digraph.hpp"
#include "frame.hpp"

namespace triode::sdfg {
namespace {

using Action = std::function<void()>;

bool same(const Node& a, const Node& b) {
  return a.kind == b.kind && a.text == b.text && std::ranges::equal(a.children, b.children, same);
}

bool are_opposite(const Node& a, const Node& b) {
  const auto negates = [](const Node& x, const Node& y) {
    return x.kind == Kind::unary && x.text == "not" && same(x[0], y);
  };
  if (negates(a, b) || negates(b, a)) return true;
  if (a.kind != Kind::compare || b.kind != Kind::compare || a.size() != 2 || b.size() != 2)
    return false;
  const std::string signs = format(" {} {} ", a[1].text, b[1].text);
  return same(a[0], b[0]) && same(a[1][0], b[1][0]) &&
         std::string_view(" < >= < | > <= > | == != == ").find(signs) != std::string_view::npos;
}

void find_uses(const Json& part, std::map<std::string, FlatSet<const Json*>>& states,
               NameSet& written) {
  if (type_of(part) == "SDFGState") {
    for (const Json& node : field(part, "nodes"))
      if (type_of(node) == "AccessNode") states[text(attribute(node, "data"))].insert(&part);
    for (const Json& edge : field(part, "edges")) {
      written.insert(text(attribute(field(part, "nodes").at(id_in(field(edge, "dst"))), "data")));
      // Between two tasklets there may be no access node.
      if (const Json& name = attribute(attribute(edge, "data"), "data"); name.is_string())
        states[name].insert(&part);
    }
    return;
  }
  for (const Json& inner : field(part, "nodes")) find_uses(inner, states, written);
  for (const Json& branch : field(part, "branches")) find_uses(branch.at(1), states, written);
  // What an edge or a condition reads must outlast any one state.
  const auto note = [&](const Json& code) {
    for (const std::string& name : names_in(Frame::statements(text(code))))
      states[name].merge(FlatSet<const Json*>({nullptr, &part}));
  };
  for (const Json& edge : field(part, "edges")) {
    note(attribute(attribute(edge, "data"), "condition"));
    for (const Json& value : attribute(attribute(edge, "data"), "assignments")) note(value);
  }
  for (const Json& branch : field(part, "branches")) note(branch.at(0));
  for (const char* key : {"init_statement", "loop_condition", "update_statement"})
    note(attribute(part, key));
}

bool starts_by_reading(const Json& state, const std::string& name) {
  const Json& nodes = field(state, "nodes");
  std::vector<bool> fed(nodes.size());
  for (const Json& edge : field(state, "edges")) fed.at(id_in(field(edge, "dst"))) = true;
  for (std::size_t k = 0; k < nodes.size(); ++k)
    if (!fed[k] && attribute(nodes[k], "data") == name) return true;
  return false;
}

/// Somewhere to jump to: the end of a block of operations, or the start of a loop.
struct Label {
  Builder::Block block;
  Exit::Kind kind = Exit::Kind::break_;
  bool used = false;
};

class Control {
 public:
  explicit Control(Frame& frame) : frame_(frame), builder_(frame.builder) {
    NameSet written;
    find_uses(frame.graph, states_, written);
  }

  void run() {
    for (const auto& [name, described] : attribute(frame_.graph, "_arrays").items()) {
      if (attribute(described, "transient") != true || type_of(described).ends_with("View") ||
          !states_.contains(name))
        continue;
      if (states_.at(name).size() == 1) {
        own_[states_.at(name).back()].insert(name);
      } else if (frame_.has_fixed_shape(name)) {
        frame_.allocate(name, is_zeroed(name));
      } else {
        late_.insert(name);
      }
    }
    labelled(return_, [&] { Graph(*this, frame_.graph).emit(); });
  }

 private:
  class Graph;

  bool is_zeroed(const std::string& name) const {
    for (const Json* state : states_.at(name))
      for (const Json& node : state ? field(*state, "nodes") : Json())
        if (attribute(node, "setzero") == true && attribute(node, "data") == name) return true;
    return false;
  }

  [[noreturn]] void jump(Label& label) {
    label.used = true;
    builder_.exit(label.kind, label.block);
    throw Unreachable();
  }

  void labelled(Label& label, const Action& body) {
    const Builder::Block block = frame_.record(1, [&] {
      label = {builder_.block()};
      body();
    });
    if (label.used)
      return builder_.attach(Nest{Nest::Kind::loop, {{Symbol("once"), 0, 1}}, Region()}, {block});
    builder_.splice(block);
    if (!Builder::completes(block)) throw Unreachable();
  }

  void branch(const Node& test, const Action& then, const Action& otherwise) {
    const Expr condition = dace::truth(frame_.evaluate(test));
    if (condition == Expr::condition(1)) return then();
    if (condition == Expr::condition(0)) return otherwise();
    const auto known = frame_.snapshot();
    const Builder::Block first = frame_.record(implied_by(condition, true), then);
    const Builder::Block second =
        frame_.record(implied_by(condition, false), [&] { frame_.restore(known), otherwise(); });
    builder_.attach(Branch{condition, Region()}, {first, second});
    if (!Builder::completes(first) && !Builder::completes(second)) throw Unreachable();
  }

  void perform(const Json& code) {
    for (const Node& statement : Frame::statements(text(code)).children) {
      if (statement.kind == Kind::pass) continue;
      if ((statement.kind != Kind::assign && statement.kind != Kind::update) ||
          statement.size() != 2 || statement[0].kind != Kind::name)
        builder_.refuse("a loop's statement can only assign a symbol");
      const Node value = statement.kind == Kind::assign
                             ? statement[1]
                             : Node{Kind::binary, {}, statement.text, statement.children};
      frame_.assign(statement[0].text, frame_.evaluate(value));
    }
  }

  /// The iterations of `while variable < bound`, if each sets the variable to `next`, which is a
  /// constant step from it, and nothing else that `changing` names is in the test.
  struct Counted {
    std::string variable;
    Dim dim;
    Sym value;
  };

  std::optional<Counted> counted(const Node& test, const std::string& variable, const Node& next,
                                 const NameSet& changing) {
    if (test.kind != Kind::compare || test.size() != 2 || test[0].kind != Kind::name ||
        test[0].text != variable)
      return std::nullopt;
    NameSet used = names_in(test[1][0]);
    if (used.contains(variable)) return std::nullopt;
    used.merge(names_in(next));
    const std::optional<Typed> start = frame_.value(variable);
    if (!start || !start->expr.symbolic() ||
        std::ranges::any_of(used, [&](auto& name) { return changing.contains(name); }))
      return std::nullopt;
    const Typed bound = frame_.evaluate(test[1][0]);
    const Expr after = frame_.evaluate(next).expr;
    if (!is_integer(bound.dtype()) || !after.symbolic()) return std::nullopt;
    const Sym begin = *start->expr.symbolic();
    // That it steps evenly from here does not show that it always does.
    const Symbol any("any");
    std::optional<Expr> general;
    frame_.record(1, [&] {
      frame_.bind(variable, Typed::integer(any)), general = frame_.evaluate(next).expr;
    });
    if (!general->symbolic() || general->symbolic()->slope(any) != 1) return std::nullopt;
    const Sym step = *after.symbolic() - begin;
    const std::string& sign = test[1].text;
    const bool rises = sign[0] == '<';
    if ((sign[0] != '<' && sign[0] != '>') || !builder_.facts().proves(rises ? step > 0 : step < 0))
      return std::nullopt;
    const Sym end = builder_.symbol(bound.expr) + (sign.size() == 1 ? 0 : rises ? 1 : -1);
    const Symbol index(variable);
    if (step == 1) return Counted{variable, {index, begin, end}, index};
    return Counted{variable, {index, 0, -floor_div(begin - end, step)}, begin + step * Sym(index)};
  }

  /// `body` is given the labels that leave it and that go round again.
  void loop(const std::optional<Counted>& count, const NameSet& changing,
            const std::function<void(Label&, Label&)>& body) {
    frame_.forget(changing);
    if (count) frame_.forget({count->variable});
    const Builder::Block block =
        frame_.record(count ? count->dim.contains(count->dim.index) : 1, [&] {
          Label leave{builder_.block()};
          Label again{builder_.block(), Exit::Kind::continue_};
          if (count) frame_.assign(count->variable, Typed::integer(count->value));
          body(leave, again);
        });
    builder_.attach(count ? Op::Variant(Nest{Nest::Kind::loop, {count->dim}, Region()}) : While{},
                    {block});
  }

  /// The symbols that its blocks and edges assign, and the data that its states write.
  static NameSet changed_by(const Json& part) {
    std::map<std::string, FlatSet<const Json*>> states;
    NameSet names = Frame::assigned_by(part);
    find_uses(part, states, names);
    return names;
  }

  void loop_region(const Json& region) {
    const Json& update = attribute(region, "update_statement");
    const Node test = Frame::expression(text(attribute(region, "loop_condition"), "True"));
    const Node steps = Frame::statements(text(update));
    const bool inverted = attribute(region, "inverted") == true;
    const bool updates_first = attribute(region, "update_before_condition") != false;
    perform(attribute(region, "init_statement"));
    Json inside = Json{{"nodes", field(region, "nodes")}, {"edges", field(region, "edges")}};
    std::optional<Counted> count;
    if (!inverted && steps.size() == 1 && steps[0].kind == Kind::assign)
      count = counted(test, steps[0][0].text, steps[0][1], changed_by(inside));
    loop(count, Frame::assigned_by(region), [&](Label& leave, Label& again) {
      const auto check = [&] {
        branch(
            test, [] {}, [&] { jump(leave); });
      };
      const auto finish = [&] {
        if (inverted && !updates_first) check();
        perform(update);
        if (inverted && updates_first) check();
      };
      if (!count && !inverted) check();
      loops_.push_back({[&] { jump(leave); }, [&] { finish(), jump(again); }});
      const std::shared_ptr<void> done(nullptr, [&](void*) { loops_.pop_back(); });
      Graph(*this, region).emit();
      finish();
    });
  }

  void conditional(const Json& branches, std::size_t from) {
    if (from == branches.size()) return;
    branch(
        Frame::expression(text(branches[from].at(0), "True")),
        [&] { Graph(*this, branches[from].at(1)).emit(); },
        [&] { conditional(branches, from + 1); });
  }

  void block(const Json& node) {
    const std::string kind = type_of(node);
    frame_.visit(node, "the block");
    if (kind == "SDFGState") {
      for (const std::string& name : late_)
        if (states_.at(name).contains(&node)) frame_.provide(name, starts_by_reading(node, name));
      return emit_state(frame_, node, own_[&node]);
    }
    if (kind == "LoopRegion") return loop_region(node);
    if (kind == "ConditionalBlock") return conditional(field(node, "branches"), 0);
    if (kind == "ReturnBlock") jump(return_);
    if (kind == "BreakBlock" || kind == "ContinueBlock") {
      if (loops_.empty()) builder_.refuse("there is no loop to leave");
      return kind == "BreakBlock" ? loops_.back().first() : loops_.back().second();
    }
    if (!node.contains("nodes")) builder_.refuse("a block of the kind '{}' is not supported", kind);
    Graph(*this, node).emit();
  }

  class Graph {
   public:
    Graph(Control& control, const Json& region)
        : c_(control),
          nodes_(field(region, "nodes")),
          edges_(field(region, "edges")),
          shape_(region) {}

    void emit() {
      if (nodes_.empty()) return;
      if (!shape_.is_reducible()) return dispatch();
      within(
          {end}, [&](int fall) { tree(shape_.start(), fall); }, end);
    }

   private:
    static constexpr int end = -1;
    using Go = std::function<void(int)>;

    Node condition(int edge) const {
      return Frame::expression(text(attribute(attribute(edges_[edge], "data"), "condition"), "1"));
    }
    const Json& assignments(int edge) const {
      return attribute(attribute(edges_[edge], "data"), "assignments");
    }

    void take(int edge, const Go& go) const {
      for (const auto& [name, value] : assignments(edge).items())
        c_.frame_.assign(name, c_.frame_.evaluate(Frame::expression(text(value))));
      go(shape_.target(edge));
    }

    void choose(std::span<const int> edges, const Go& go) const {
      if (edges.empty()) return go(end);
      const bool two_ways =
          edges.size() == 2 && are_opposite(condition(edges[0]), condition(edges[1]));
      c_.branch(
          condition(edges[0]), [&] { take(edges[0], go); },
          [&] { two_ways ? take(edges[1], go) : choose(edges.subspan(1), go); });
    }

    /// Emits `body` and then each of the followers, the last of which is outermost. Whatever runs
    /// off the end of one is at the start of the next, or at `fall`.
    void within(std::vector<int> followers, const Go& body, int fall) {
      if (followers.empty()) return body(fall);
      const int last = followers.back();
      followers.pop_back();
      c_.labelled(forward_[last], [&] { within(followers, body, last); });
      if (last != end) tree(last, fall);
    }

    Go going(int from, int fall) {
      return [this, from, fall](int to) {
        const bool back = to != end && shape_.dominates(to, from);
        if (to == fall && back == loop_ends_.contains(to)) return;
        if (back) c_.jump(*backward_.at(to));
        if (to == end || shape_.is_merge(to) || placed_.contains(to)) c_.jump(forward_.at(to));
        tree(to, fall);
      };
    }

    void tree(int node, int fall) {
      // A chain of blocks may be long, so it is followed without recursion.
      for (; !shape_.is_header(node) && shape_.edges_from(node).size() == 1;) {
        const int edge = shape_.edges_from(node).front();
        const int next = shape_.target(edge);
        const Node test = condition(edge);
        if (shape_.is_merge(next) || shape_.dominates(next, node) || placed_.contains(next) ||
            (test.text != "1" && test.text != "True"))
          break;
        c_.block(nodes_[node]);
        take(edge, [](int) {});
        node = next;
      }
      if (shape_.is_header(node)) return cycle(node, fall);
      within(
          shape_.merges_under(node),
          [&](int next) {
            c_.block(nodes_[node]);
            choose(shape_.edges_from(node), going(node, next));
          },
          fall);
    }

    /// A guard that tests a variable, which every edge back to it steps alike.
    std::optional<Counted> count_of(int header, int stay, const std::vector<bool>& inside) {
      const Node test = condition(stay);
      if (!field(nodes_[header], "nodes").empty() || type_of(nodes_[header]) != "SDFGState" ||
          test.kind != Kind::compare)
        return std::nullopt;
      const std::string& variable = test[0].text;
      std::optional<std::string> next;
      NameSet changing;
      for (int node = 0; node < std::ssize(nodes_); ++node) {
        if (!inside[node]) continue;
        changing.merge(changed_by(nodes_[node]));
        for (const int edge : shape_.edges_from(node)) {
          NameSet assigned = Frame::assigned_by(edges_[edge]);
          if (shape_.target(edge) == header) {
            const std::string step = text(field(assignments(edge), variable.c_str()));
            if (assigned.erase(variable) == 0 || step != next.value_or(step)) return std::nullopt;
            next = step;
          }
          if (inside[shape_.target(edge)]) changing.merge(assigned);
        }
      }
      return c_.counted(test, variable, Frame::expression(*next), changing);
    }

    void cycle(int header, int fall) {
      const std::vector<bool> inside = shape_.loop_of(header);
      std::vector<int> before = shape_.merges_under(header);
      std::vector<int> after;
      NameSet changing;
      for (const int child : shape_.children(header))
        if (!inside[child])
          std::erase(before, child), after.push_back(child), placed_.insert(child);
      for (int node = 0; node < std::ssize(nodes_); ++node) {
        if (inside[node]) changing.merge(Frame::assigned_by(nodes_[node]));
        for (const int edge : inside[node] ? shape_.edges_from(node) : std::vector<int>())
          changing.merge(Frame::assigned_by(edges_[edge]));
      }
      std::vector<int> ways = shape_.edges_from(header);
      std::stable_partition(ways.begin(), ways.end(),
                            [&](int edge) { return inside[shape_.target(edge)]; });
      const bool guards = ways.size() == 2 && !inside[shape_.target(ways[1])] &&
                          are_opposite(condition(ways[0]), condition(ways[1]));
      within(
          after,
          [&](int next) {
            const std::optional<Counted> count =
                guards ? count_of(header, ways[0], inside) : std::nullopt;
            c_.loop(count, changing, [&](Label&, Label& again) {
              backward_[header] = &again;
              loop_ends_.insert(header);
              const std::shared_ptr<void> done(nullptr, [&](void*) { loop_ends_.erase(header); });
              within(
                  before,
                  [&](int inner) {
                    if (count) return take(ways[0], going(header, inner));
                    c_.block(nodes_[header]);
                    choose(shape_.edges_from(header), going(header, inner));
                  },
                  header);
            });
            if (count) take(ways[1], going(header, next));
          },
          fall);
    }

    void dispatch() {
      Builder& builder = c_.builder_;
      const Memlet current{builder.declare(Container::temporary("block", DType::i64))};
      const auto go = [&](int to) { builder.emit(Tasklet{current, Expr(Sym(to))}); };
      const Json all{{"nodes", nodes_}, {"edges", edges_}};
      go(shape_.start());
      c_.loop(std::nullopt, Frame::assigned_by(all), [&](Label& leave, Label&) {
        const Sym now = builder.symbol(Expr(current));
        builder.branch(Expr::condition(equal(now, end)), [&] { c_.jump(leave); });
        for (const int node : shape_.order()) {
          const Builder::Block arm = c_.frame_.record(
              1, [&] { c_.block(nodes_[node]), choose(shape_.edges_from(node), go); });
          builder.attach(Branch{Expr::condition(equal(now, node)), Region()},
                         {arm, builder.record(1, false, [] {})});
        }
      });
    }

    Control& c_;
    const Json& nodes_;
    const Json& edges_;
    Digraph shape_;
    std::map<int, Label> forward_;
    std::map<int, Label*> backward_;
    /// Blocks that stand after the loop which leads to them.
    std::set<int> placed_;
    /// The headers whose bodies are being emitted.
    std::set<int> loop_ends_;
  };

  Frame& frame_;
  Builder& builder_;
  std::map<std::string, FlatSet<const Json*>> states_;
  std::map<const Json*, NameSet> own_;
  /// Transients of several states, whose shapes are not known at the start.
  NameSet late_;
  Label return_;
  /// What `break` and `continue` do in each loop region.
  std::vector<std::pair<Action, Action>> loops_;
};

}  // namespace

void emit_graph(Frame& frame) { Control(frame).run(); }

}  // namespace triode::sdfg
