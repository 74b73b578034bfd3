// Random programs, written in the text form.
//
// They lean towards what transformations look for: ranges repeat, a nest is often perfect, and a
// value is often read just after it is written. They lean just as much towards what makes a rewrite
// illegal: shifted subscripts, early exits, views, and arguments that overlap.
//
// Each choice is made in a statement of its own, because C++ leaves the order of arguments open.

#include <triode/plugin_check.hpp>

#include "outlining.hpp"
#include "scope.hpp"

namespace triode {
namespace {

using namespace detail;

constexpr int deepest = 3;
constexpr int attempts = 8;

bool any(const Variable&) { return true; }
bool is_writable(const Variable& v) { return v.writable; }
bool is_writable_scalar(const Variable& v) { return v.writable && v.axes.empty(); }
bool is_constant(const Variable& v) { return v.constant; }
bool is_matrix(const Variable& v) { return v.axes.size() == 2 && v.is_whole(); }
bool is_viewable(const Variable& v) { return !v.axes.empty() && v.is_whole() && v.row_major; }
bool has_free_axis(const Variable& v) {
  return v.writable && std::ranges::count(v.axes, "", &Axis::pinned) > 0;
}

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {}

  std::string program() {
    Scope scope;
    header(scope);
    const std::vector<Variable> given = scope.variables;
    for (int count = random_.between(2, 4); count > 0; --count) statement(scope);
    std::vector<std::string> results;
    for (const Variable& v : scope.variables)
      if (std::ranges::count(given, v.name, &Variable::name) == 0 && random_.percent(25))
        results.push_back(v.axes.empty() ? format("numpy({})", v.name) : v.name);
    if (scope.variables.size() > given.size()) map(scope);
    if (!results.empty()) line("return ({})", join(results));
    return text_ + "}\n";
  }

 private:
  template <class... Args>
  void line(std::string_view pattern, const Args&... args) {
    text_ += format(pattern, args...) + "\n";
  }

  std::string fresh(const std::string& stem) { return format("{}{}", stem, names_[stem]++); }

  void header(Scope& scope) {
    type_ = random_.pick({"f64", "f64", "f64", "i64"});
    strict_ = type_ == "f64" && random_.percent(25);
    const std::string n = random_.percent(80) ? "N" : random_.pick({"2", "4", "5", "8"});
    const std::string m =
        random_.percent(80) ? random_.pick({"M", "M", "N"}) : random_.pick({"2", "3"});
    const int halo = random_.pick({0, 0, 2});
    scope.least_size = random_.pick({0, 0, 1, 2});
    const Axis rows{n, halo};
    const Axis columns{m, halo};
    scope.variables = {{"alpha"},           {"W", {{n}, {m}}},      {"w", {rows}},
                       {"z", {columns}},    {"x", {rows}},          {"y", {rows}},
                       {"C", {rows, rows}}, {"A", {rows, columns}}, {"B", {rows, columns}}};
    sizes_ = {n, m};

    std::string parameters = format("N: index, M: index, T: index, where: i64[{}]", n);
    std::string clauses = strict_ ? " strict" : "";
    for (Variable& v : scope.variables) {
      v.constant = v.name == "alpha" || v.name == "W" || v.name == "w";
      v.writable = !v.constant;
      parameters += format(", {}: {}{}", v.name, type_, v.shape());
      v.row_major = v.axes.empty() || random_.percent(85);
      if (v.row_major) continue;
      const std::string stride = fresh("S");
      parameters += v.axes.size() == 2 && random_.percent(50)
                        ? " order(1, 0)"
                        : format(" strides({}{}), {}: index", stride,
                                 v.axes.size() == 2 ? ", 1" : "", stride);
    }
    const auto overlap = [&](const char* first, const char* second) {
      clauses += format(" overlap {}, {}", first, second);
      std::ranges::find(scope.variables, second, &Variable::name)->family = first;
    };
    if (random_.percent(35)) {
      overlap("x", "y");
      overlap("A", "B");
    }
    if (scope.least_size > 0) clauses += format(" requires min(N, M) >= {}", scope.least_size);
    if (random_.percent(5)) clauses += " requires N % 4 == 0";
    line("program random({}){} {", parameters, clauses);
  }

  // Expressions.

  std::string number() { return format("{}({})", type_, random_.pick({0, 1, 2, 2, 3, -1})); }

  /// An element of a variable that passes the test, if one can be reached from here.
  std::optional<std::string> reach(const Scope& scope, bool (*test)(const Variable&)) {
    for (int attempt = 0; attempt < attempts; ++attempt)
      if (const auto variable = scope.choose(test, random_))
        if (auto element = scope.element(*variable, random_)) return element;
    return std::nullopt;
  }

  std::string leaf(const Scope& scope, bool (*test)(const Variable&) = any) {
    if (!scope.counters.empty() && random_.percent(5))
      return format("{}({})", type_, random_.pick(scope.counters).name);
    const std::optional<std::string> element = reach(scope, test);
    return element && random_.percent(92) ? *element : number();
  }

  /// Where rounding may change, one factor is a constant, so that no recurrence runs away.
  std::string expression(const Scope& scope, int depth = 2) {
    if (depth == 0 || random_.percent(25)) return leaf(scope);
    const std::string left = expression(scope, depth - 1);
    const int choice = random_.between(0, 19);
    if (choice < 5) return format("{} * {}", left, leaf(scope, is_exact() ? any : is_constant));
    if (choice == 5) return format("abs({})", left);
    if (choice == 6) return format("({} {} {}(2))", left, type_ == "i64" ? "//" : "/", type_);
    const std::string right = expression(scope, depth - 1);
    if (choice == 7) return format("{}({}, {})", random_.pick({"min", "max"}), left, right);
    if (choice == 8) return format("select({}, {}, {})", condition(scope), left, right);
    return format("({} {} {})", left, choice < 12 ? '-' : '+', right);
  }

  bool is_exact() const { return strict_ || type_ == "i64"; }

  std::string condition(const Scope& scope) {
    if (!last_condition_.empty() && random_.percent(20)) return last_condition_;
    if (random_.percent(40)) {
      const std::string value = leaf(scope, is_exact() ? any : is_constant);
      return format("{} {} {}(1)", value, random_.pick({"<", ">"}), type_);
    }
    if (scope.counters.empty() || random_.percent(30))
      return last_condition_ =
                 random_.pick({"N > 2", "M < N", "T == 2", "N >= 0", "alpha != alpha"});
    const Counter counter = random_.pick(scope.counters);
    const std::string other = random_.pick(scope.counters).name;
    const std::vector<std::string> tests{"% 2 == 0",
                                         "== 0",
                                         "> 1",
                                         ">= 0",
                                         "< " + other,
                                         "!= " + other,
                                         "< " + shifted(counter.size, -1)};
    return format("{} {}", counter.name, random_.pick(tests));
  }

  // Statements.

  void statement(Scope& scope) {
    using Kind = void (Generator::*)(Scope&);
    struct Odds {
      Kind kind;
      int outside;  ///< Of every nest.
      int inside;
      bool nests;
    };
    static constexpr Odds table[] = {
        {&Generator::assignment, 1, 10, false}, {&Generator::scalar, 2, 6, false},
        {&Generator::symbol, 1, 2, false},      {&Generator::check, 1, 1, false},
        {&Generator::exit, 0, 2, false},        {&Generator::view, 2, 1, false},
        {&Generator::branch, 3, 4, true},       {&Generator::map, 12, 6, true},
        {&Generator::loop, 12, 6, true},        {&Generator::reduction, 5, 5, true},
        {&Generator::temporary, 12, 3, true},   {&Generator::time_loop, 5, 0, true},
        {&Generator::swapping, 2, 0, true},     {&Generator::repeat, 1, 1, true},
        {&Generator::product, 2, 0, true}};
    const bool room = scope.depth < deepest && --budget_ > 0;
    std::vector<Kind> kinds;
    for (const Odds& odds : table)
      if (room || !odds.nests)
        kinds.insert(kinds.end(), scope.counters.empty() ? odds.outside : odds.inside, odds.kind);
    (this->*random_.pick(kinds))(scope);
  }

  /// The rest of a region whose brace is open. It mostly ends with something that has an effect.
  void body(Scope scope, int perfect = 30) {
    ++scope.depth;
    if (scope.depth < deepest && random_.percent(perfect)) {
      (this->*random_.pick({&Generator::map, &Generator::loop}))(scope);
    } else {
      for (int count = random_.pick({0, 0, 1, 1, 2}); count > 0; --count) statement(scope);
      if (random_.percent(95)) assignment(scope);
    }
    line("}");
  }

  void assignment(Scope& scope) {
    if (!scope.total.empty() && random_.percent(85))
      return line("{} {}", scope.total, expression(scope));
    const std::optional<std::string> target = reach(scope, is_writable);
    if (!target) return;
    const std::string value = expression(scope);
    const int form = random_.between(0, 9);
    if (form < 3) line("{} = {} + {}", *target, *target, value);
    if (form == 3) line("{} {} {}", *target, random_.pick({"+=", "max="}), value);
    if (form > 3) line("{} = {}", *target, value);
    scope.touch(target->substr(0, target->find('[')));
  }

  Variable declare(const std::string& stem, std::vector<Axis> axes) {
    Variable variable{fresh(stem), std::move(axes)};
    variable.row_major = variable.axes.size() < 2 || random_.percent(90);
    line("temp {}: {}{}{}", variable.name, type_, variable.shape(),
         variable.row_major ? "" : " order(1, 0)");
    return variable;
  }

  void scalar(Scope& scope) {
    const Variable variable = declare("s", {});
    line("{} = {}", variable.name, expression(scope));
    // An update by way of a copy is how a front end writes a variable that a loop carries.
    const std::optional<Variable> older = scope.choose(is_writable_scalar, random_);
    if (older && random_.percent(40)) line("{} = {}", older->name, variable.name);
    scope.variables.push_back(variable);
  }

  void symbol(Scope& scope) {
    const std::string name = fresh("k");
    const std::string& size = sizes_.front();
    const auto element = scope.element({"where", {{size}}}, random_);
    if (element && random_.percent(20)) {
      line("let {} = {}", name, *element);
      line("check {} >= 0 and {} < {} else IndexError(\"{}\", {})", name, name, size, "at {}",
           name);
      scope.counters.push_back({name, size});
    } else if (element && random_.percent(60)) {
      line("let {} = {} % {}", name, *element, size);
      scope.counters.push_back({name, size});
    } else if (!scope.counters.empty()) {
      const Counter from = random_.pick(scope.counters);
      std::string value = from.name + " + 1";
      if (random_.percent(40)) {
        const std::string held = fresh("held");
        line("temp {}: i64\n{} = {}", held, held, std::exchange(value, held));
      }
      line("let {} = {}", name, value);
      scope.counters.push_back({name, from.size, from.low + 1, from.high + 1});
    }
  }

  /// It seldom fails, since a raise leaves nothing else to compare.
  void check(Scope& scope) {
    const std::string holds = random_.percent(50) || scope.counters.empty()
                                  ? format("{} != {}(-2)", leaf(scope, is_constant), type_)
                                  : random_.pick(scope.counters).name + " >= 0";
    line("check {} else ValueError(\"checked\")", holds);
  }

  void exit(Scope& scope) {
    if (scope.loops == 0) return;
    line("if {} {", condition(scope));
    const int levels = random_.between(1, scope.loops);
    if (!scope.parallel && random_.percent(10)) return line("return none }");
    line("{} {} }", random_.pick({"break", "continue"}), levels);
  }

  void branch(Scope& scope) {
    for (int count = random_.pick({1, 1, 2}); count > 0; --count) {
      line("if {} {", condition(scope));
      body(scope);
      if (random_.percent(65)) continue;
      line("else {");
      body(scope);
    }
  }

  void view(Scope& scope) {
    const std::optional<Variable> base = scope.choose(is_viewable, random_);
    if (!base) return;
    Variable seen = *base;
    seen.name = fresh("v");
    std::string placement = " = " + base->name;
    if (seen.axes.size() == 1) {
      placement += format("[{}]", random_.between(0, std::exchange(seen.axes[0].halo, 0)));
    } else if (random_.percent(40)) {
      std::swap(seen.axes[0], seen.axes[1]);
      seen.row_major = false;
      placement.insert(0, " order(1, 0)");
    } else if (random_.percent(60)) {
      seen.axes = {{format("(({}) * ({}))", seen.axes[0].extent(), seen.axes[1].extent())}};
    }
    line("view {}: {}{}{}", seen.name, type_, seen.shape(), placement);
    scope.variables.push_back(seen);
  }

  // Nests.

  /// A range within the axis, as text. Its counter joins the scope.
  std::string range(Scope& scope, const Axis& axis, bool whole = false) {
    const int halo = axis.halo;
    if (random_.percent(35))
      margins_ = random_.pick<std::pair<int, int>>({{0, 0}, {0, 0}, {1, 1}, {1, 0}, {0, 1}});
    const auto [low, high] = whole ? std::pair(0, 0) : margins_;
    const Counter counter{fresh("i"), axis.size, low, halo - high};
    std::string begin = std::to_string(low);
    std::string end = shifted(axis.size, counter.high);
    for (const Counter& outer : scope.counters) {
      if (whole || outer.size != axis.size || outer.low < low || outer.high > counter.high)
        continue;
      const int form = random_.between(0, 15);
      if (form < 2) end = shifted(outer.name, form);
      if (form == 2) begin = shifted(outer.name, 1);
      if (form == 3) std::tie(begin, end) = std::pair(outer.name, shifted(outer.name, 1));
    }
    scope.counters.push_back(counter);
    return format("{} in {}:{}", counter.name, begin, end);
  }

  Axis some_axis(const Scope& scope) {
    for (int attempt = 0; attempt < attempts; ++attempt)
      if (const auto v = scope.choose(any, random_); v && !v->axes.empty()) {
        const Axis axis = random_.pick(v->axes);
        if (!axis.size.starts_with('(')) return {axis.size, random_.percent(70) ? axis.halo : 0};
      }
    return {sizes_.front()};
  }

  /// Opens a map over free axes of `target`, which it pins. Returns the scope inside.
  Scope open_map(Scope inner, Variable& target, bool whole) {
    std::vector<Axis*> axes;
    for (Axis& axis : target.axes)
      if (axis.pinned.empty()) axes.push_back(&axis);
    if (random_.percent(15)) random_.shuffle(axes);
    if (!whole && random_.percent(45)) axes.resize(1);
    const std::vector<Axis> before = target.axes;
    std::vector<std::string> ranges;
    for (Axis* axis : axes) {
      ranges.push_back(range(inner, *axis, whole));
      axis->pinned = inner.counters.back().name;
    }
    std::vector<Variable> targets{target};
    const auto same = [](const Axis& a, const Axis& b) {
      return a.extent() == b.extent() && a.pinned == b.pinned;
    };
    for (Variable other : inner.variables)
      if (!whole && other.writable && std::ranges::equal(other.axes, before, same) &&
          std::ranges::count(targets, other.family, &Variable::family) == 0 &&
          random_.percent(40)) {
        other.axes = target.axes;
        targets.push_back(other);
      }
    inner.share(whole ? std::vector<Variable>{} : targets);
    inner.total.clear();
    line("map ({}) {", join(ranges));
    return inner;
  }

  void map(Scope& scope) {
    std::optional<Variable> target = scope.choose(has_free_axis, random_);
    if (!target) return loop(scope);
    const Scope inner = open_map(scope, *target, false);
    body(inner, has_free_axis(*target) ? 55 : 15);
    scope.touch(target->name);
  }

  void loop(Scope& scope) {
    const Axis axis = some_axis(scope);
    for (int count = random_.pick({1, 1, 1, 2}); count > 0; --count) {
      Scope inner = scope;
      line("loop ({}) {", range(inner, axis));
      ++inner.loops;
      body(inner, scope.depth == 0 ? 50 : 15);
    }
  }

  void reduction(Scope& scope) {
    const std::string sign = random_.pick({"+=", "+=", "+=", "max=", "min="});
    std::optional<Variable> target = scope.choose(is_writable, random_);
    std::optional<std::string> element = target ? scope.element(*target, random_) : std::nullopt;
    if (!element || random_.percent(70)) {
      target = scope.variables.emplace_back(declare("s", {}));
      element = target->name;
      line("{} = {}", *element, number());
    }
    Scope inner = scope;
    inner.share({*target});
    inner.variables.erase(inner.variables.begin());
    inner.total = format("{} {}", *element, sign);
    std::vector<std::string> ranges;
    for (int count = random_.pick({1, 1, 1, 2}); count > 0; --count)
      ranges.push_back(range(inner, some_axis(inner)));
    const bool nested = ranges.size() == 2 && random_.percent(50);
    const char* order = strict_ ? random_.pick({"", " library", " pairwise", " open"}) : "";
    line("reduce{} ({}) {", order, join(ranges, nested ? ") { reduce (" : ", "));
    body(inner, 0);
    if (nested) line("}");
    if (target->axes.empty()) assignment(scope);
  }

  Variable produce(Scope& scope, const std::vector<Axis>& axes) {
    Variable variable = declare("t", axes);
    Variable target = variable;
    Scope inner = open_map(scope, target, true);
    if (scope.depth + 1 < deepest && random_.percent(15)) {
      ++inner.depth;
      reduction(inner);
    }
    const std::string value =
        random_.percent(10) ? number() : expression(inner, random_.pick({0, 2, 2}));
    line("{} = {} }", *inner.element(target, random_), value);
    return variable;
  }

  std::vector<Axis> some_axes(const Scope& scope) {
    std::vector<Axis> axes;
    for (const Axis& axis : scope.choose(any, random_).value_or(Variable{}).axes)
      if (axis.pinned.empty()) axes.push_back(axis);
    if (axes.empty()) axes.push_back(some_axis(scope));
    return axes;
  }

  /// A producer and, mostly, a consumer. Sometimes that one only copies.
  void temporary(Scope& scope) {
    const Variable made = produce(scope, some_axes(scope));
    scope.variables.push_back(made);
    for (const Variable& other : scope.variables) {
      if (!other.writable || !other.is_whole() || other.shape() != made.shape() ||
          other.name == made.name || !random_.percent(15))
        continue;
      Variable target = other;
      Variable source = made;
      const Scope inner = open_map(scope, target, true);
      source.axes = target.axes;
      const std::string left = *inner.element(target, random_);
      return line("{} = {} }", left, *inner.element(source, random_));
    }
    if (random_.percent(80)) map(scope);
  }

  Scope open_time_loop(Scope scope) {
    const Counter step{fresh("step"), "T"};
    line("loop ({} in 0:{}) {", step.name, random_.pick({"T", "T", "T", "2", "3"}));
    scope.counters.push_back(step);
    ++scope.loops;
    ++scope.depth;
    margins_ = {1, 1};
    return scope;
  }

  void time_loop(Scope& scope) {
    Scope inner = open_time_loop(scope);
    for (int count = random_.between(1, 2); count > 0; --count)
      (this->*random_.pick({&Generator::map, &Generator::map, &Generator::temporary}))(inner);
    line("}");
  }

  /// Two buffers that change places in each step.
  void swapping(Scope& scope) {
    const std::vector<Axis> axes = some_axes(scope);
    std::vector<std::string> names;
    for (int k = 0; k < 2; ++k) {
      const Variable storage = produce(scope, axes);
      Variable buffer{names.emplace_back(fresh("u")), axes};
      buffer.row_major = false;
      line("carried {}: {}{}", buffer.name, type_, buffer.shape());
      line("carry {} = {}", buffer.name, storage.name);
      scope.variables.push_back(buffer);
    }
    Scope inner = open_time_loop(scope);
    map(inner);
    line("carry {} = {}, {} = {} }", names[0], names[1], names[1], names[0]);
  }

  void repeat(Scope& scope) {
    const std::string count = fresh("count");
    line("temp {}: i64\n{} = 0\nwhile {\n{} = {} + 1", count, count, count, count, count);
    line("if {} > min(T, 3) { break }", count);
    Scope inner = scope;
    ++inner.loops;
    body(inner);
  }

  void product(Scope& scope) {
    const std::optional<Variable> a = scope.choose(is_matrix, random_);
    const std::optional<Variable> b = scope.choose(is_matrix, random_);
    if (!a || !b) return;
    const bool flip_a = random_.percent(40);
    const std::string& inner = a->axes[flip_a ? 0 : 1].size;
    const bool flip_b = b->axes[0].size != inner || random_.percent(20);
    if (b->axes[flip_b ? 1 : 0].size != inner) return;
    const Variable c =
        declare("t", {{a->axes[flip_a ? 1 : 0].size}, {b->axes[flip_b ? 0 : 1].size}});
    const auto window = [](const Variable& v, bool flip) {
      return format("{}[{}] for (p in 0:{}, q in 0:{})", v.name, flip ? "q, p" : "p, q",
                    v.axes[flip ? 1 : 0].size, v.axes[flip ? 0 : 1].size);
    };
    line("call matmul({}, {}) -> ({})", window(*a, flip_a), window(*b, flip_b), window(c, false));
    scope.variables.push_back(c);
  }

  Random random_;
  std::string text_;
  std::string type_;
  bool strict_ = false;
  std::vector<std::string> sizes_;
  std::map<std::string, int> names_;
  /// Each is likely to be used again, so that neighbours have something in common.
  std::pair<int, int> margins_;
  std::string last_condition_;
  /// How many more statements may nest.
  int budget_ = 10;
};

}  // namespace

Program random_program(std::uint64_t seed) {
  Program program = parse(Generator(seed).program());
  detail::Random random(~seed);
  for (int count = random.pick({0, 0, 0, 1, 3}); count > 0; --count)
    program = detail::with_one_outlined(program, random);
  return program;
}

}  // namespace triode
