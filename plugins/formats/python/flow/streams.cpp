#include "streams.hpp"

#include "../objects/lists.hpp"
#include "flow.hpp"

namespace triode::python {
namespace {

using Args = std::span<const Value>;

constexpr auto patterns =
#include "stream_loops.inc"
    ;

const Node& pattern_for(Stream::Form form) {
  static const Node parsed =
      python::parse(std::make_shared<SourceFile>(SourceFile{"<loops>", patterns}));
  return parsed[static_cast<std::size_t>(form)][1];
}

/// A name that no Python variable has, and no other rewritten loop's.
std::string hidden(const std::string& name, std::size_t serial) {
  return format("{}.{}", name.substr(1), serial);
}

Node instantiate(const Node& pattern, const Node& loop, std::size_t serial) {
  if (pattern.kind == Kind::name && pattern.text == "TARGET") return loop[0];
  if (pattern.kind == Kind::expression && pattern[0].kind == Kind::name)
    return loop[pattern[0].text == "BODY" ? 2 : 3];
  Node node{pattern.kind, loop.span,
            pattern.kind == Kind::name ? hidden(pattern.text, serial) : pattern.text};
  for (const Node& child : pattern.children)
    node.children.push_back(instantiate(child, loop, serial));
  return node;
}

/// The hidden variables of a rewritten loop. They go however it is left, since the source would
/// keep a list from changing.
class Variables {
 public:
  Variables(Scope& scope, std::size_t serial, const Bindings& values) : scope_(scope) {
    for (const auto& [name, value] : values)
      scope.variables[names_.emplace_back(hidden(name, serial))] = value;
  }
  Variables(const Variables&) = delete;
  Variables& operator=(const Variables&) = delete;
  ~Variables() {
    for (const std::string& name : names_) scope_.variables.erase(name);
  }

 private:
  Scope& scope_;
  std::vector<std::string> names_;
};

struct StepObject : Object {
  explicit StepObject(Stream::Step work) : run(std::move(work)) {}
  std::string describe() const override { return "a step of a generator"; }

  Stream::Step run;
};

Value callable(const Stream::Step& step) {
  return Builtin{"builtins._step", {make_object<StepObject>(step)}};
}

/// Whether it calls anything that might write to an array.
bool calls_unknown_code(const Node& node) {
  static const NameSet harmless{"abs",  "complex", "enumerate", "float", "int", "len",
                                "math", "max",     "min",       "range", "sum", "zip"};
  if (node.kind == Kind::call &&
      !harmless.contains((node[0].kind == Kind::attribute ? node[0][0] : node[0]).text))
    return true;
  return std::ranges::any_of(node.children, calls_unknown_code);
}

}  // namespace

Value run_step(Evaluator&, Args arguments) {
  const Stream::Step& step = arguments[0].as<StepObject>()->run;
  return step ? step(*arguments[1].items()) : Value();
}

Value Generators::make(Stream stream) const {
  const auto made = std::make_shared<Generator>(std::move(stream), e_.scope(), e_.span, e_.callers);
  made->unspent = std::make_shared<Builder::Block>(e_.flow().context());
  return std::shared_ptr<Object>(made);
}

Value Generators::take(const Value& iterable) const {
  const auto* generator = iterable.as<Generator>();
  if (generator == nullptr) return make_object<Iterable>(e_.iterate(iterable));
  if (!generator->unspent) return iterable;
  if (std::exchange(*generator->unspent, nullptr) != e_.flow().context())
    e_.refuse("an iterator can be used just once, where it is made; write it in the 'for' itself");
  const auto taken = std::make_shared<Generator>(*generator);
  taken->unspent = nullptr;
  generator->stream = nullptr;
  return std::shared_ptr<Object>(taken);
}

Value Generators::clause(const Node& node, std::size_t number, Scope& scope, const Value& source) {
  const auto inside = [&e = e_, &scope](auto work) -> Stream::Step {
    return [&e, &scope, work](Args item) -> Value {
      Frame frame{&scope};
      const Setting within(e.frame, &frame);
      return work(e, item[0]);
    };
  };
  const Node& parts = node[number];
  const bool last = number + 1 == node.size();
  const auto admit = [this, &parts](Evaluator& e, const Value& item) -> Value {
    e.assign(parts[0], item);
    if (parts.size() == 2) return Value::boolean(1);
    if (parts.size() == 3) return Number{e.test(parts[2]), true};
    const auto [all, added] = expansions_.try_emplace(&parts);
    if (added)
      all->second = {
          Kind::logical, parts.span, "and", {parts.children.begin() + 2, parts.children.end()}};
    return Number{e.test(all->second), true};
  };
  const auto element = [this, &node, &scope, number, last](Evaluator& e, const Value&) {
    if (last) return e.evaluate(node[0]);
    return clause(node, number + 1, scope, take(e.evaluate(node[number + 1][1])));
  };
  using enum Stream::Form;
  const Stream::Form form = !last ? nested : parts.size() > 2 ? filtered : mapped;
  Stream stream{form, source, inside(element), inside(admit)};
  // An operator's result is new, so nothing that comes later can write to it.
  if (number == 1 && (node[0].kind == Kind::binary || !calls_unknown_code(node)))
    stream.all_at_once = [this, &node, source] { return comprehend(node, source); };
  return make(std::move(stream));
}

Value Generators::expression(const Node& node, const Value& first) {
  return clause(node, 1, e_.new_scope(Scope{.parent = &e_.scope()}), take(first));
}

std::optional<Iterable> Generators::by_position(const Value& source) {
  const auto* generator = source.as<Generator>();
  if (generator == nullptr) return *source.as<Iterable>();
  const std::shared_ptr<const Stream> stream = generator->stream;
  if (stream->form != Stream::Form::mapped || stream->finish) return std::nullopt;
  std::optional<Iterable> items = by_position(stream->source);
  if (!items) return std::nullopt;
  items->at = [stream, at = items->at](const Sym& k) {
    const Value item = at(k);
    if (stream->admit) stream->admit({&item, 1});
    return stream->element({&item, 1});
  };
  return items;
}

Value Generators::collect(const Value& generator) {
  const Value source = take(generator);
  const Generator& taken = *source.as<Generator>();
  // A list is known by where it is made.
  const Setting home(e_.frame->scope, taken.home);
  const Setting where(e_.span, taken.where);
  const Setting calls(e_.callers, taken.callers);
  if (taken.stream->all_at_once) return taken.stream->all_at_once();
  if (const std::optional<Iterable> items = by_position(source)) return e_.lists().list_of(*items);
  const Node item{Kind::name, e_.span, "item"};
  const Node all{Kind::clause, e_.span, "", {item, Node()}};
  return comprehend(
      rewritten_.emplace_back(Node{Kind::comprehension, e_.span, "list", {item, all}}), source);
}

/// What the rewritten loop must keep follows from what the function keeps around the original.
Liveness Generators::liveness_of(Node& rewritten, const Node& loop) const {
  const Liveness& outer = *e_.frame->liveness;
  const bool jumps = holds(loop[3], Kind::break_) || holds(loop[3], Kind::continue_);
  Node throughout{Kind::tuple};
  Node afterwards{Kind::tuple};
  for (const std::string& name : bound_names(loop)) {
    if (jumps || outer.into(loop, name)) throughout.children.push_back({Kind::name, {}, name});
    if (outer.after(loop, name)) afterwards.children.push_back({Kind::name, {}, name});
  }
  // What a function reads is needed everywhere.
  afterwards.children.push_back({Kind::lambda, {}, "", {Node{Kind::group}, throughout}});
  rewritten.children.push_back({Kind::pass, loop.span, "", {afterwards}});
  return Liveness(rewritten);
}

void Generators::loop(const Node& loop, const Value& generator) {
  const std::shared_ptr<const Stream> stream = take(generator).as<Generator>()->stream;
  Value source = stream->source;
  // As in a comprehension, a few items are taken one by one, so they need not be alike.
  if (!source.as<Generator>() && e_.few(*source.as<Iterable>())) {
    Iterable items = *source.as<Iterable>();
    items.unrolled = true;
    source = make_object<Iterable>(std::move(items));
  }
  const std::size_t serial = rewritten_.size();
  Node& rewritten = rewritten_.emplace_back(instantiate(pattern_for(stream->form), loop, serial));
  const Variables given(e_.scope(), serial,
                        {{"_source", source},
                         {"_admit", callable(stream->admit)},
                         {"_element", callable(stream->element)},
                         {"_finish", callable(stream->finish)},
                         {"_room_before", callable(stream->room_before)},
                         {"_room_after", callable(stream->room_after)}});

  std::optional<Liveness> liveness;
  if (e_.frame->liveness) liveness = liveness_of(rewritten, loop);
  const Setting<const Liveness*> own(e_.frame->liveness, liveness ? &*liveness : nullptr);
  e_.execute(rewritten);
}

}  // namespace triode::python
