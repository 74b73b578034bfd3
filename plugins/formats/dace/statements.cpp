#include <triode/analysis/footprint.hpp>

#include "code.hpp"

namespace triode::dace {

using python::Kind;

namespace {

Port scalar_port(const Memlet& scalar) {
  return {Elements{scalar.container.dtype(), {}, [scalar](const Index&) { return scalar; }}, true};
}

const Elements* single(const Port& port) {
  const auto* array = std::get_if<Elements>(&port.what);
  return array && array->is_single() ? array : nullptr;
}

}  // namespace

std::optional<Prim> reduction_of(const Node& lambda, DType dtype) {
  static const std::map<std::string, Prim, std::less<>> known{
      {"+", Prim::add},     {"*", Prim::mul},       {"&", Prim::bit_and}, {"|", Prim::bit_or},
      {"^", Prim::bit_xor}, {"min", Prim::min},     {"max", Prim::max},   {"fmin", Prim::fmin},
      {"fmax", Prim::fmax}, {"and", Prim::bit_and}, {"or", Prim::bit_or}};
  const Node& body = lambda[1];
  const bool is_call = body.kind == Kind::call;
  const auto operands = std::span(body.children).subspan(is_call ? 1 : 0);
  if ((!is_call && body.kind != Kind::binary &&
       (body.kind != Kind::logical || dtype != DType::b8)) ||
      operands.size() != 2)
    return std::nullopt;
  const auto found = known.find(is_call ? body[0].text : body.text);
  const auto are = [&](int a, int b) {
    return operands[0].text == lambda[0][a].text && operands[1].text == lambda[0][b].text;
  };
  const bool plain =
      operands[0].kind == Kind::name && operands[1].kind == Kind::name && (are(0, 1) || are(1, 0));
  return plain && found != known.end() && identity(found->second, dtype)
             ? std::optional(found->second)
             : std::nullopt;
}

void Code::store(const Memlet& target, const Typed& value,
                 const std::shared_ptr<const Node>& resolution) {
  const DType dtype = target.container.dtype();
  if (!resolution) return builder_.emit(Tasklet{target, converted(value, dtype)});
  const Node& lambda = *resolution;
  if (lambda.kind != Kind::lambda || lambda[0].size() != 2)
    builder_.refuse("a conflict resolution is a lambda of two values");
  if (const auto prim = reduction_of(lambda, dtype))
    return builder_.emit(Tasklet{target, converted(value, dtype), prim});
  Code inner(around_);
  inner.names_.emplace(lambda[0][0].text, Port{Typed{Expr(target)}});
  inner.names_.emplace(lambda[0][1].text, Port{Typed{builder_.hold(converted(value, dtype))}});
  builder_.emit(Tasklet{target, converted(inner.evaluate(lambda[1]), dtype)});
}

Memlet Code::variable(const std::string& name, DType dtype) {
  const Memlet scalar{Container::temporary(name, dtype)};
  builder_.resume(start_, [&] { builder_.declare(scalar.container); });
  names_.insert_or_assign(name, scalar_port(scalar));
  return {scalar.container};
}

void Code::run(const Node& block, const std::map<std::string, Port>& inputs,
               const std::map<std::string, Port>& outputs) {
  const bool simple = block.size() == 1 && block[0].kind == Kind::assign && block[0].size() == 2;
  start_ = builder_.gap();
  names_ = inputs;
  for (const auto& [name, input] : inputs) {
    if (const auto* stream = std::get_if<Stream>(&input.what); stream && !input.dynamic) {
      names_.at(name) = {Typed{stream->pop(builder_)}};
    } else if (single(input) && !input.dynamic && !simple) {
      builder_.emit(Tasklet{variable(name, single(input)->dtype), Expr(single(input)->first())});
    }
  }
  std::vector<std::pair<Memlet, Port>> pending;
  for (const auto& [name, output] : outputs) {
    if (single(output) && !output.dynamic && !simple) {
      pending.emplace_back(variable(name, single(output)->dtype), output);
    } else {
      outputs_.emplace(name, output);
      names_.emplace(name, output);
    }
  }
  execute(block);
  for (const auto& [scalar, output] : pending)
    store(single(output)->first(), {Expr(scalar)}, output.resolution);
}

void Code::assign(const Node& target, const Typed& value, std::optional<DType> declared) {
  if (target.kind != Kind::name && (target.kind != Kind::subscript || target[0].kind != Kind::name))
    builder_.refuse("a tasklet can assign only to a name or an element");
  const std::string& name = target.kind == Kind::name ? target.text : target[0].text;
  const bool is_number =
      !names_.contains(name) || std::holds_alternative<Typed>(names_.at(name).what);
  if (!outputs_.contains(name) && is_number && target.kind == Kind::name)
    variable(name, declared.value_or(value.dtype()));
  const Port to = outputs_.contains(name) ? outputs_.at(name)
                                          : port(target.kind == Kind::name ? target : target[0]);
  if (const auto* stream = std::get_if<Stream>(&to.what)) {
    return stream->push(builder_, converted(value, stream->dtype()));
  }
  const auto* array = std::get_if<Elements>(&to.what);
  if (!array || (target.kind == Kind::name && !array->is_single()))
    builder_.refuse("'{}' cannot be assigned like that", name);
  store(target.kind == Kind::name ? array->first() : element(target[1], *array), value,
        to.resolution);
}

void Code::repeat(const Node& loop) {
  const auto body = [&](const Sym& inside, const std::function<void()>& start) {
    return builder_.record(inside, false, [&] {
      loops_.push_back(builder_.block());
      const std::shared_ptr<void> leave(nullptr, [&](void*) { loops_.pop_back(); });
      start();
      execute(loop[loop.size() - 2]);
    });
  };
  if (loop.children.back().size() > 0) builder_.refuse("a loop in a tasklet cannot have an 'else'");
  if (loop.kind == Kind::while_) {
    const auto test = [&] {
      builder_.branch(~truth(evaluate(loop[0])),
                      [&] { builder_.exit(Exit::Kind::break_, loops_.back()); });
    };
    return builder_.attach(While{}, {body(1, test)});
  }
  const Node& range = loop[1];
  if (loop[0].kind != Kind::name || range.kind != Kind::call || range[0].text != "range" ||
      range.size() < 2 || range.size() > 4)
    builder_.refuse("a loop in a tasklet takes one name over a range");
  const Sym begin = range.size() > 2 ? index(range[1]) : 0;
  const Sym end = index(range[range.size() > 2 ? 2 : 1]);
  const Sym step = range.size() > 3 ? index(range[3]) : 1;
  const Dim dim{Symbol(loop[0].text), 0, -floor_div(begin - end, step)};
  const auto bind = [&] {
    names_.insert_or_assign(loop[0].text, Port{Typed::integer(begin + step * Sym(dim.index))});
  };
  builder_.attach(Nest{Nest::Kind::loop, {dim}, Region()}, {body(dim.contains(dim.index), bind)});
  names_.erase(loop[0].text);
}

/// The exception's first argument is its message, with a `{}` for each of the others.
void Code::check(const Expr& condition, const Node& exception) {
  const bool is_call = exception.kind == Kind::call;
  Check check{condition, is_call ? exception[0].text : exception.text,
              is_call && exception.size() > 1 ? exception[1].text : ""};
  for (std::size_t k = 2; is_call && k < exception.size(); ++k)
    check.values.push_back(evaluate(exception[k]).expr);
  builder_.emit(std::move(check));
}

void Code::execute(const Node& node) {
  switch (node.kind) {
    case Kind::block:
      for (const Node& statement : node.children) execute(statement);
      return;
    case Kind::pass: return;
    case Kind::assign: {
      const Node& source = node.children.back();
      std::vector<Typed> values;
      for (const Node& part : source.kind == Kind::tuple ? source.children : std::vector{source})
        values.push_back(evaluate(part));
      if (values.size() > 1 || node.size() > 2)
        for (Typed& value : values) value.expr = builder_.hold(value.expr);
      for (const Node& target : std::span(node.children).first(node.size() - 1)) {
        const std::vector<Node> parts =
            target.kind == Kind::tuple ? target.children : std::vector{target};
        if (parts.size() != values.size())
          builder_.refuse("{} values are assigned to {} targets", values.size(), parts.size());
        for (std::size_t k = 0; k < parts.size(); ++k) assign(parts[k], values[k]);
      }
      return;
    }
    case Kind::annotated: {
      const Typed zero{Expr(Sym(0))};
      const std::optional<Typed> model = function(builder_, node[1].text, {zero});
      if (!model)
        builder_.refuse("'{}' is not a type that a tasklet's variable can have", node[1].text);
      return assign(node[0], node[2] ? evaluate(node[2]) : zero, model->dtype());
    }
    case Kind::update: {
      const Typed old = evaluate(node[0]);
      return assign(node[0], binary(builder_, node.text, old, evaluate(node[1])));
    }
    case Kind::if_: {
      const Expr condition = truth(evaluate(node[0]));
      if (node[1].size() == 1 && node[1][0].kind == Kind::raise && node[2].size() == 0)
        return check(~condition, node[1][0][0]);
      const auto arm = [&](bool taken) {
        return builder_.record(implied_by(condition, taken), false,
                               [&] { execute(node[taken ? 1 : 2]); });
      };
      const Builder::Block then = arm(true);
      return builder_.attach(Branch{condition, Region()}, {then, arm(false)});
    }
    case Kind::raise: return check(Expr::condition(0), node[0]);
    case Kind::assert_:
      return builder_.emit(Check{truth(evaluate(node[0])), "AssertionError", node[1].text});
    case Kind::for_:
    case Kind::while_: return repeat(node);
    case Kind::break_:
    case Kind::continue_:
      if (loops_.empty()) builder_.refuse("there is no loop to leave");
      builder_.exit(node.kind == Kind::break_ ? Exit::Kind::break_ : Exit::Kind::continue_,
                    loops_.back());
      throw Unreachable();
    case Kind::expression:
      if (node[0].kind == Kind::string) return;
      if (node[0].kind == Kind::call && node[0][0].kind == Kind::attribute &&
          node[0][0].text == "push" && node[0].size() == 2)
        return assign(node[0][0][0], evaluate(node[0][1]));
      if (node[0].kind == Kind::call && node[0][0].text == "printf") return print(node[0]);
      evaluate(node[0]);
      return;
    default: builder_.refuse("a tasklet cannot hold this kind of statement");
  }
}

}  // namespace triode::dace
