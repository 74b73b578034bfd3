// Reads the text form. docs/ir.md describes it.

#include <charconv>
#include <limits>
#include <numeric>

#include <triode/ir/program.hpp>

#include "lexer.hpp"

namespace triode {
namespace {

using detail::Token;

constexpr int nesting_limit = 1000;

/// In format 1, the first `{}` of a message stood for its values, and every other brace for itself.
std::string with_braces_escaped(std::string_view message, std::size_t values) {
  if (values == 0) return std::string(message);
  std::string result;
  for (std::size_t hole = 0; values-- > 0 && (hole = message.find("{}")) != std::string::npos;) {
    result += escape_braces(message.substr(0, hole)) + "{}";
    message.remove_prefix(hole + 2);
  }
  return result + escape_braces(message);
}

class Parser {
 public:
  Parser(const std::shared_ptr<const SourceFile>& source, FindFunction find)
      : in_(source), find_(std::move(find)) {}

  Program program() {
    preamble();
    in_.expect("program");
    Program program = definition();
    while (in_.accept("function")) {
      const Span where = in_.peek().span;
      if (program.functions.emplace_back(definition()).strict)
        fail(where, "a function is as strict as its program; put 'strict' there");
    }
    if (in_.peek().kind != Token::Kind::end) in_.unexpected("the end of the text");
    return link(std::move(program));
  }

 private:
  Program definition() {
    const Nested nested(*this);
    Program program{.name = in_.name(), .strict = false};
    declare_index_parameters();
    list("(", ")", [&] { program.parameters.push_back(parameter()); });
    while (!in_.at("{")) {
      if (in_.accept("strict")) {
        program.strict = true;
      } else if (in_.accept("requires")) {
        program.requirements.push_back(symbolic(DType::b8));
      } else if (in_.accept("overlap")) {
        const Container first = container();
        in_.expect(",");
        program.overlaps.emplace_back(first, container());
      } else {
        in_.unexpected("'{'");
      }
    }
    program.body = region();
    return program;
  }

  /// Ends a scope, and bounds the depth of recursion.
  class Nested {
   public:
    explicit Nested(Parser& parser) : parser_(parser), mark_(parser.defined_.size()) {
      if (++parser.depth_ > nesting_limit)
        fail(parser.in_.peek().span, "nested more than {} levels deep", nesting_limit);
    }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() {
      --parser_.depth_;
      for (; parser_.defined_.size() > mark_; parser_.defined_.pop_back())
        parser_.scope_.erase(parser_.defined_.back());
    }

   private:
    Parser& parser_;
    std::size_t mark_;
  };

  template <class Item>
  void list(std::string_view open, std::string_view close, Item item) {
    in_.expect(open);
    for (bool first = true; !in_.accept(close); first = false) {
      if (!first) in_.expect(",");
      item();
    }
  }

  void preamble() {
    if (in_.accept("triode")) {
      const Span where = in_.peek().span;
      if (version_ = in_.small_integer(); version_ > text_version)
        fail(where, "this graph is in format {}, and this Triode reads formats up to {}", version_,
             text_version);
    }
    while (in_.accept("source"))
      files_.push_back(std::make_shared<const SourceFile>(SourceFile{in_.string(), ""}));
  }

  template <class T>
  T define(const T& thing, const Span& where) {
    if (!scope_.emplace(thing.name(), thing).second)
      fail(where, "'{}' is defined twice", thing.name());
    defined_.push_back(thing.name());
    return thing;
  }

  /// A shape may use a symbol that comes later among the parameters.
  void declare_index_parameters() {
    for (std::size_t k = 0; !in_.at("{", k) && in_.peek(k).kind != Token::Kind::end; ++k)
      if (in_.at(":", k + 1) && in_.at("index", k + 2))
        define(Symbol(in_.peek(k).text), in_.peek(k).span);
  }

  Parameter parameter() {
    if (!in_.at("index", 2)) return declaration(Container::Role::argument);
    Parameter symbol = lookup();
    in_.expect(":");
    in_.next();
    return symbol;
  }

  const Parameter& lookup() {
    const Span where = in_.peek().span;
    const std::string name = in_.name();
    const auto found = scope_.find(name);
    if (found == scope_.end())
      fail(where, "'{}' is not defined{}", name, suggestion(name, defined_));
    return found->second;
  }

  Container container() {
    const Span where = in_.peek().span;
    const Parameter& found = lookup();
    if (std::holds_alternative<Symbol>(found)) fail(where, "'{}' is a symbol", name_of(found));
    return std::get<Container>(found);
  }

  std::vector<Sym> integers(std::string_view open, std::string_view close) {
    std::vector<Sym> values;
    list(open, close, [&] { values.push_back(symbolic(DType::i64)); });
    return values;
  }

  Index subscripts() { return in_.at("[") && in_.same_line() ? integers("[", "]") : Index{}; }

  Layout layout() {
    const Shape shape = subscripts();
    const Span where = in_.peek().span;
    if (!in_.at("(", 1)) return Layout::dense(shape);
    if (in_.accept("strides")) {
      const std::vector<Sym> strides = integers("(", ")");
      if (strides.size() != shape.size()) fail(where, "there must be one stride for each axis");
      return Layout::strided(shape, strides);
    }
    std::vector<int> order;
    if (!in_.accept("order")) return Layout::dense(shape);
    list("(", ")", [&] { order.push_back(in_.small_integer()); });
    if (!std::ranges::is_permutation(order, *Layout::dense(shape).order))
      fail(where, "the order must name each axis once");
    return Layout::dense(shape, order);
  }

  Container with_sharding(const Container& array) {
    const Span where = in_.peek().span;
    Sharding sharding;
    list("(", ")", [&] { sharding.mesh.push_back(in_.small_integer()); });
    in_.expect("split");
    list("(", ")",
         [&] { sharding.axes.push_back(in_.accept("_") ? Sharding::whole : in_.small_integer()); });
    try {
      sharding.check(array.rank());
    } catch (const Error& error) {
      fail(where, "{}", error.diagnostic().message);
    }
    return array.sharded(sharding);
  }

  Container declaration(Container::Role role) {
    const Span where = in_.peek().span;
    const std::string name = in_.name();
    in_.expect(":");
    const std::optional<DType> dtype = parse_dtype(in_.peek().text, dtype_count);
    if (!dtype) in_.unexpected("an element type");
    in_.next();
    const Layout placement = layout();
    if (role != Container::Role::view) {
      Container plain(role, name, *dtype, placement);
      if (role == Container::Role::argument && in_.accept("mesh")) plain = with_sharding(plain);
      const bool elsewhere = in_.same_line() && in_.accept("in");
      return define(elsewhere ? plain.placed(in_.name()) : plain, where);
    }
    in_.expect("=");
    const Container base = container();
    const Index offset = subscripts();
    return define(Container::view(name, *dtype, placement, base, offset.empty() ? 0 : offset[0]),
                  where);
  }

  static Expr apply(const Span& where, Prim prim, std::vector<Expr> operands,
                    Maths maths = Maths::numpy) {
    try {
      return {prim, std::move(operands), maths};
    } catch (const Error& error) {
      fail(where, "{}", error.diagnostic().message);
    }
  }

  Expr number() {
    const Token& token = in_.next();
    const char* end = token.text.data() + token.text.size();
    std::uint64_t whole = 0;
    double real = 0;
    const bool integer = token.kind == Token::Kind::integer;
    const auto outcome = integer ? std::from_chars(token.text.data(), end, whole)
                                 : std::from_chars(token.text.data(), end, real);
    if (outcome.ec != std::errc()) fail(token.span, "this number is out of range");
    return Expr(integer ? Scalar::of(static_cast<std::int64_t>(whole)) : Scalar::of(real));
  }

  Expr function() {
    const Token& name = in_.next();
    std::vector<Expr> operands;
    list("(", ")", [&] { operands.push_back(expression()); });
    if (const auto dtype = parse_dtype(name.text, dtype_count); dtype && operands.size() == 1)
      return operands.front().cast(*dtype);
    constexpr std::string_view libm = "libm_";
    const Maths maths = name.text.starts_with(libm) ? Maths::libm : Maths::numpy;
    const auto prim = parse_prim(name.text.substr(maths == Maths::libm ? libm.size() : 0));
    if (!prim) fail(name.span, "there is no function '{}'", name.text);
    return apply(name.span, *prim, std::move(operands), maths);
  }

  /// Its name is quoted, so that no later primitive can take it.
  Expr plugin_function() {
    const Span where = in_.peek().span;
    const std::string name = in_.string();
    const ScalarFunction* found = find_ ? find_(name) : nullptr;
    if (found == nullptr) fail(where, "no plugin provides the scalar function '{}'", name);
    std::vector<Expr> operands;
    list("(", ")", [&] { operands.push_back(expression()); });
    try {
      return {*found, std::move(operands)};
    } catch (const Error& error) {
      fail(where, "{}", error.diagnostic().message);
    }
  }

  Expr primary() {
    const Nested nested(*this);
    const Token& token = in_.peek();
    if (token.kind == Token::Kind::integer || token.kind == Token::Kind::real) return number();
    if (in_.accept("-")) return apply(token.span, Prim::neg, {primary()});
    if (in_.accept("true") || in_.accept("false")) return Expr(Scalar::of(token.text == "true"));
    if (in_.accept("inf")) return Expr(Scalar::of(std::numeric_limits<double>::infinity()));
    if (in_.accept("nan")) return Expr(Scalar::of(std::numeric_limits<double>::quiet_NaN()));
    if (in_.accept("(")) {
      Expr inner = expression();
      in_.expect(")");
      return inner;
    }
    if (token.kind == Token::Kind::word && in_.at("(", 1)) return function();
    if (token.kind == Token::Kind::string && in_.at("(", 1)) return plugin_function();
    const Parameter& found = lookup();
    if (const auto* symbol = std::get_if<Symbol>(&found)) return Expr(Sym(*symbol));
    return Expr(Memlet{std::get<Container>(found), subscripts()});
  }

  Expr expression(Precedence lowest = Precedence::any) {
    Expr left = primary();
    for (int length = 0; length < 100 * nesting_limit; ++length) {
      const bool mirrored = in_.at(">") || in_.at(">=");
      const auto* infix = std::ranges::find_if(detail::infix_operators, [&](const auto& row) {
        return mirrored ? row.prim == (in_.at(">") ? Prim::lt : Prim::le) : in_.at(row.sign);
      });
      if (infix == detail::infix_operators.end() || infix->precedence < lowest) return left;
      const Span where = in_.next().span;
      Expr right = expression(detail::tighter(infix->precedence));
      if (mirrored) std::swap(left, right);
      left = apply(where, infix->prim, {left, right});
    }
    fail(in_.peek().span, "this expression has more than {} operators", 100 * nesting_limit);
  }

  Sym symbolic(DType dtype) {
    const Span where = in_.peek().span;
    const Expr value = expression();
    const std::optional<Sym> size = value.as_size();
    if (!size || value.dtype() != dtype)
      fail(where, "expected {} made of symbols and constants; name data with 'let'",
           dtype == DType::b8 ? "a condition" : "an integer");
    return *size;
  }

  std::vector<Dim> dims() {
    std::vector<Dim> result;
    list("(", ")", [&] {
      const Span where = in_.peek().span;
      const std::string name = in_.name();
      in_.expect("in");
      const Sym begin = symbolic(DType::i64);
      in_.expect(":");
      const Sym end = symbolic(DType::i64);
      result.push_back({define(Symbol(name), where), begin, end});
    });
    return result;
  }

  /// The ranges come after the element that uses their indices, so they are read first.
  Window window() {
    const Nested nested(*this);
    std::size_t length = 1;
    if (in_.at("[", 1))
      while (!in_.at("]", length++) && in_.peek(length).kind != Token::Kind::end) {
      }
    const std::size_t start = in_.position();
    in_.seek(start + length);
    std::vector<Dim> ranges = in_.accept("for") ? dims() : std::vector<Dim>{};
    const std::size_t end = in_.position();
    in_.seek(start);
    Window result{std::move(ranges), {container(), subscripts()}};
    in_.seek(end);
    return result;
  }

  Call call() {
    Call result{in_.name(), {}, {}};
    list("(", ")", [&] { result.inputs.push_back(window()); });
    in_.expect("->");
    list("(", ")", [&] { result.outputs.push_back(window()); });
    while (in_.accept("[")) {
      if (in_.at("]", 1) && in_.accept("ordered")) {
        result.ordered = true;
      } else {
        const std::string key = in_.name();
        in_.expect("=");
        result.attributes[key] = in_.string();
      }
      in_.expect("]");
    }
    return result;
  }

  Invoke invoke() {
    Invoke result{in_.name(), {}};
    list("(", ")", [&] {
      const Expr value = expression();
      const Memlet* element = value.load();
      const bool whole = element && element->index.empty() && element->container.rank() > 0;
      result.operands.push_back(whole ? Invoke::Operand{.array = element->container}
                                      : Invoke::Operand{.value = value});
    });
    in_.expect("->");
    list("(", ")", [&] { result.results.push_back({container(), subscripts()}); });
    return result;
  }

  Check check() {
    const Expr condition = expression();
    in_.expect("else");
    Check result{condition, in_.name(), ""};
    in_.expect("(");
    result.message = in_.string();
    while (in_.accept(",")) result.values.push_back(expression());
    in_.expect(")");
    if (version_ == 1) result.message = with_braces_escaped(result.message, result.values.size());
    return result;
  }

  Carry carry() {
    Carry result;
    do {
      const Container target = container();
      in_.expect("=");
      result.moves.push_back({target, container()});
    } while (in_.accept(","));
    return result;
  }

  void result(std::vector<Return::Item>& items) {
    const Nested nested(*this);
    if (in_.accept("none")) {
      items.emplace_back();
    } else if (in_.at("(") || in_.at("[")) {
      const bool tuple = in_.at("(");
      const std::size_t own = items.size();
      items.push_back({tuple ? ResultKind::tuple : ResultKind::list});
      list(tuple ? "(" : "[", tuple ? ")" : "]", [&] {
        ++items[own].length;
        result(items);
      });
    } else if (in_.at("(", 1) && (in_.at("python") || in_.at("numpy"))) {
      const bool python = in_.next().text == "python";
      items.push_back({.kind = python ? ResultKind::python_scalar : ResultKind::numpy_scalar,
                       .scalar = primary()});
    } else {
      items.push_back({.kind = ResultKind::array, .array = container()});
    }
  }

  Nest nest(Nest::Kind kind) {
    const Nested nested(*this);
    using enum Nest::Order;
    Nest::Order order = fixed;
    for (const Nest::Order named : {library, pairwise, open})
      if (order == fixed && in_.accept(to_string(named))) order = named;
    std::vector<Dim> ranges = dims();
    std::string schedule = in_.at("{") || in_.at("[") ? "" : in_.name();
    std::map<std::string, int> options;
    for (; in_.accept("["); in_.expect("]")) {
      const std::string key = in_.name();
      in_.expect("=");
      const Span where = in_.peek().span;
      const std::optional<std::int64_t> value = symbolic(DType::i64).constant();
      if (!value || *value != static_cast<int>(*value))
        fail(where, "an option is a 32-bit integer");
      options[key] = static_cast<int>(*value);
    }
    return {kind, std::move(ranges), region(), std::move(schedule), order, std::move(options)};
  }

  Let let() {
    const Span where = in_.peek().span;
    const std::string name = in_.name();
    in_.expect("=");
    const Expr value = expression();
    return {define(Symbol(name), where), value};
  }

  Tasklet tasklet() {
    Memlet target{container(), subscripts()};
    std::optional<Prim> reduction;
    if (in_.at("+=") || in_.at("*=")) {
      reduction = in_.next().text == "+=" ? Prim::add : Prim::mul;
    } else {
      if ((reduction = parse_prim(in_.peek().text))) in_.next();
      in_.expect("=");
    }
    return {std::move(target), expression(), reduction};
  }

  Op::Variant operation() {
    for (const Nest::Kind kind : {Nest::Kind::map, Nest::Kind::reduce, Nest::Kind::loop})
      if (in_.accept(to_string(kind))) return nest(kind);
    if (in_.accept("let")) return let();
    if (in_.accept("check")) return check();
    if (in_.accept("call")) return call();
    // In format 1 a container may have this name.
    if (in_.peek(1).kind != Token::Kind::sign && in_.at("(", 2) && in_.accept("invoke"))
      return invoke();
    if (in_.accept("carry")) return carry();
    if (in_.accept("while")) return While{region()};
    if (in_.accept("if")) {
      const Expr condition = expression();
      const Region then = region();
      return Branch{condition, then, in_.accept("else") ? region() : Region()};
    }
    if (in_.at("break") || in_.at("continue")) {
      const auto kind = in_.next().text == "break" ? Exit::Kind::break_ : Exit::Kind::continue_;
      return Exit{kind, in_.peek().kind == Token::Kind::integer ? in_.small_integer() : 1};
    }
    if (in_.accept("return")) {
      Return results;
      result(results.items);
      return results;
    }
    return tasklet();
  }

  Span origin() {
    if (in_.peek().kind != Token::Kind::integer) return {};
    const Span where = in_.peek().span;
    const int file = in_.small_integer();
    if (file >= std::ssize(files_)) fail(where, "there is no source number {}", file);
    Span span{files_[file]};
    for (int* field : {&span.line, &span.column, &span.length}) {
      in_.expect(":");
      *field = in_.small_integer();
    }
    return span;
  }

  /// Reads the origins that follow an operation's own, each with the number of its part.
  Op::Variant with_origins(Op::Variant what, const Span& span) {
    std::map<int, Span> origins;
    while (in_.accept("@")) {
      const int part = in_.small_integer();
      origins[part] = origin();
    }
    if (origins.empty()) return what;
    int number = 0;
    const auto marked = [&](const Expr& part, const Span& around, const auto& self) -> Expr {
      if (part.kind() != Expr::Kind::apply) return part;
      const auto found = origins.find(number++);
      const Span& own = found != origins.end() ? found->second : around;
      std::vector<Expr> operands;
      for (const Expr& operand : part.operands()) operands.push_back(self(operand, own, self));
      return part.with_operands(std::move(operands)).from(own);
    };
    const Op bare(std::move(what), {});
    return bare.with_expressions([&](const Expr& e) { return marked(e, span, marked); }).what();
  }

  Region region() {
    const Nested nested(*this);
    std::vector<Op> ops;
    std::vector<Container> locals;
    in_.expect("{");
    while (!in_.accept("}")) {
      Span span = in_.peek().span;
      if (in_.accept("temp")) {
        locals.push_back(declaration(Container::Role::temporary));
      } else if (in_.accept("view")) {
        locals.push_back(declaration(Container::Role::view));
      } else if (in_.accept("carried")) {
        locals.push_back(declaration(Container::Role::carried));
      } else {
        Op::Variant what = operation();
        std::string label;
        if (in_.accept("@")) {
          label = in_.string();
          span = origin();
          if (span) what = with_origins(std::move(what), span);
        }
        ops.emplace_back(std::move(what), span, label);
      }
    }
    return Region(std::move(ops), std::move(locals));
  }

  detail::Lexer in_;
  FindFunction find_;
  std::map<std::string, Parameter> scope_;
  std::vector<std::string> defined_;
  std::vector<std::shared_ptr<const SourceFile>> files_;
  int depth_ = 0;
  int version_ = text_version;
};

}  // namespace

Program parse(const std::shared_ptr<const SourceFile>& source, const FindFunction& find) {
  Program program = Parser(source, find).program();
  verify(program);
  return program;
}

Program parse(std::string text, const FindFunction& find) {
  return parse(std::make_shared<const SourceFile>(SourceFile{"<text>", std::move(text)}), find);
}

}  // namespace triode
