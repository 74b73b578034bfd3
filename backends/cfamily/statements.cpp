#include <triode/cfamily/statements.hpp>

namespace triode::cfamily {
namespace {

bool divides(const Sym& value) {
  return std::ranges::any_of(value.terms(), [](const Term& term) {
    return std::ranges::any_of(term.factors, [](const Atom& part) {
      return part.kind() == Atom::Kind::floor_div || part.kind() == Atom::Kind::mod ||
             std::ranges::any_of(part.operands(), divides);
    });
  });
}

}  // namespace

Statements::Statements(const Program& program, const Aliases& aliases, Target target)
    : program_(program), aliases_(aliases), print_(program.strict, target) {}

void Statements::region(const Region& body) {
  const Names::Scope scope(print_.names);
  auto next = body.locals().begin();
  for (int position = 0; position < std::ssize(body.ops()); ++position) {
    const Op& op = body.ops()[position];
    out_.locate(op.span());
    for (; next != body.locals().end() && op.effects().touches(*next); ++next)
      next->base() ? declare_view(*next) : declare(*next, body, op.span());
    statement(op);
    if (&op == &body.ops().back()) break;
    for (auto local = body.locals().begin(); local != next; ++local)
      if (body.users(*local).back() == position) release(*local);
  }
}

void Statements::declare_view(const Container& view) {
  out_.line("auto* const {} = ({}*){} + {};", print_.names.define(view), stored(view.dtype()),
            print_.names(*view.base()), print_(view.offset(), Precedence::product));
}

void Statements::statement(const Op& op) {
  std::visit(Overloaded{
                 [&](const Tasklet& what) { tasklet(what); },
                 [&](const Let& let) {
                   const std::string value = print_(let.value);
                   out_.line("const i64 {} = {};", print_.names.define(let.symbol), value);
                 },
                 [&](const Check& what) { check(what, op.span()); },
                 [&](const Call& what) { foreign(what, op.span()); },
                 [&](const Invoke& what) { invoke(what, op.span()); },
                 [&](const Nest&) { nest(op); },
                 [&](const While& loop) {
                   out_.open("while (true)");
                   loop_body(loop.body);
                 },
                 [&](const Branch& what) { branch(what); },
                 [&](const Exit& what) { exit(what); },
                 [&](const Carry& what) { carry(what); },
                 [&](const Return& what) { results(what); },
             },
             op.what());
}

void Statements::tasklet(const Tasklet& tasklet) {
  const std::string target = print_(tasklet.target);
  if (tasklet.reduction == Prim::add && is_float(tasklet.value.dtype()))
    return out_.line("{} += {};", target, print_(tasklet.value));
  // A variable holds 0 or 1, so it need not be tested first.
  if (tasklet.value.dtype() == DType::b8 && tasklet.target.container.is_scalar() && print_.vector &&
      print_.variables.contains(tasklet.target.container) &&
      (tasklet.reduction == Prim::bit_or || tasklet.reduction == Prim::bit_and))
    return out_.line("{} {}= {};", target, tasklet.reduction == Prim::bit_or ? "|" : "&",
                     print_(tasklet.value));
  const Expr current(tasklet.target);
  const Expr value =
      tasklet.reduction ? Expr(*tasklet.reduction, {current, tasklet.value}) : tasklet.value;
  out_.line("{} = {};", target, print_(value));
}

void Statements::invoke(const Invoke& invoke, const Span& span) {
  fail(span, "the function '{}' cannot be called here, since it runs on the host", invoke.function);
}

void Statements::check(const Check& check, const Span& span) {
  out_.open("if ({}) [[unlikely]]", print_(~check.condition));
  raise(check.exception, check.message, span, check.values);
  out_.close();
}

void Statements::open_for(const Dim& dim) {
  const std::string begin = print_(dim.begin);
  const std::string end = print_(dim.end, Precedence::sum);
  const std::string& i = print_.names.define(dim.index);
  // The compiler would divide again after each statement that may leave the loop.
  if (!print_.vector && divides(dim.end)) {
    const std::string last = print_.names.fresh(i + "_end");
    return out_.open("for (i64 {} = {}, {} = {}; {} < {}; ++{})", i, begin, last, end, i, last, i);
  }
  out_.open("for (i64 {} = {}; {} < {}; ++{})", i, begin, i, end, i);
}

void Statements::branch(const Branch& branch) {
  out_.open("if ({})", print_(branch.condition));
  region(branch.then);
  if (!branch.otherwise.empty()) {
    out_.reopen("else");
    region(branch.otherwise);
  }
  out_.close();
}

/// Also closes the loop. Exits from deeper loops jump to labels, which exist only if used.
void Statements::loop_body(const Region& body) {
  const bool deep =
      holds(body, [](const Op& op) { return op.as<Exit>() && op.as<Exit>()->depth > 1; });
  loops_.emplace_back();
  if (deep) out_.open("");
  region(body);
  if (deep) out_.close();
  const Loop labels = loops_.back();
  loops_.pop_back();
  if (!labels.next.empty()) out_.line("{}:;", labels.next);
  out_.close();
  if (!labels.done.empty()) out_.line("{}:;", labels.done);
}

void Statements::exit(const Exit& exit) {
  const bool leaves = exit.kind == Exit::Kind::break_;
  if (exit.depth == 1) {
    out_.line(leaves ? "break;" : "continue;");
    return;
  }
  Loop& loop = loops_[loops_.size() - exit.depth];
  std::string& label = leaves ? loop.done : loop.next;
  if (label.empty()) label = format("{}_{}", leaves ? "done" : "next", ++label_count_);
  out_.line("goto {};", label);
}

bool Statements::is_aliased(const Container& container, const Effects& effects) const {
  const auto meets = [&](const Container& other) {
    return other != container && aliases_.may_share(container, other);
  };
  return std::ranges::any_of(effects.writes, meets) ||
         (effects.writes.contains(container) && std::ranges::any_of(effects.reads, meets));
}

}  // namespace triode::cfamily
