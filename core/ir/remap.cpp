#include <triode/ir/remap.hpp>

namespace triode {

Remap& Remap::set(const Symbol& symbol, Sym value) {
  symbols_.insert_or_assign(symbol, std::move(value));
  return *this;
}

Remap& Remap::set(const Container& from, Container to, std::function<Index(const Index&)> reindex) {
  containers_.insert_or_assign(from, Target{std::move(to), std::move(reindex)});
  return *this;
}

Remap& Remap::set_loads(const Container& from, std::function<Expr(const Index&)> value) {
  loads_.insert_or_assign(from, std::move(value));
  return *this;
}

Remap& Remap::refresh_definitions() {
  refresh_ = true;
  return *this;
}

bool Remap::affects(const Effects& effects) const {
  const auto remapped = [&](const Container& c) {
    return containers_.contains(c) || loads_.contains(c);
  };
  return refresh_ || std::ranges::any_of(effects.reads, remapped) ||
         std::ranges::any_of(effects.writes, remapped) ||
         std::ranges::any_of(effects.symbols, [&](auto& s) { return symbols_.contains(s); });
}

Sym Remap::operator()(const Sym& value) const {
  return value.substitute([&](const Symbol& symbol) -> std::optional<Sym> {
    const auto found = symbols_.find(symbol);
    return found == symbols_.end() ? std::nullopt : std::optional(found->second);
  });
}

std::vector<Sym> Remap::all(std::vector<Sym> values) const {
  for (Sym& value : values) value = (*this)(value);
  return values;
}

Container Remap::copy(const Container& c) {
  const Layout& old = c.layout();
  const Layout layout = old.order ? Layout::dense(all(old.shape), *old.order)
                                  : Layout::strided(all(old.shape), all(old.strides));
  Container result = c.base() ? Container::view(c.name(), c.dtype(), layout, (*this)(*c.base()),
                                                (*this)(c.offset()))
                              : Container(c.role(), c.name(), c.dtype(), layout);
  if (!c.base() && !c.place().empty()) result = result.placed(c.place());
  if (c.sharding()) result = result.sharded(c.sharding());
  set(c, result);
  return result;
}

Container Remap::operator()(const Container& container) {
  if (const auto found = containers_.find(container); found != containers_.end())
    return found->second.container;
  const bool changed =
      std::ranges::any_of(container.symbols(), [&](auto& s) { return symbols_.contains(s); }) ||
      (container.base() && (*this)(*container.base()) != *container.base());
  return changed ? copy(container) : container;
}

Memlet Remap::operator()(const Memlet& memlet) {
  Memlet result{(*this)(memlet.container), all(memlet.index)};
  const auto found = containers_.find(memlet.container);
  if (found != containers_.end() && found->second.reindex)
    result.index = found->second.reindex(result.index);
  return result;
}

Expr Remap::operator()(const Expr& expr) {
  if (expr.kind() == Expr::Kind::constant) return expr;
  if (const Sym* value = expr.symbolic()) return Expr((*this)(*value)).cast(expr.dtype());
  if (const Memlet* element = expr.load()) {
    const auto found = loads_.find(element->container);
    return found == loads_.end() ? Expr((*this)(*element)) : found->second(all(element->index));
  }
  std::vector<Expr> operands;
  for (const Expr& operand : expr.operands()) operands.push_back((*this)(operand));
  return expr.with_operands(std::move(operands));
}

Symbol Remap::define(const Symbol& symbol) {
  if (!refresh_) return symbol;
  Symbol fresh(symbol.name());
  set(symbol, fresh);
  return fresh;
}

void Remap::define(std::vector<Dim>& dims) {
  for (Dim& dim : dims) {
    dim.begin = (*this)(dim.begin);
    dim.end = (*this)(dim.end);
    dim.index = define(dim.index);
  }
}

Op Remap::operator()(const Op& op) {
  if (!affects(op.effects())) return op;
  Remap& remap = *this;
  const auto windows = [&](std::vector<Window>& operands) {
    for (Window& operand : operands) {
      define(operand.dims);
      operand.memlet = remap(operand.memlet);
    }
  };
  Op::Variant what = op.what();
  std::visit(Overloaded{
                 [&](Tasklet& t) {
                   t = {remap(t.target), remap(t.value), t.reduction};
                 },
                 [&](Let& let) {
                   let.value = remap(let.value);
                   let.symbol = define(let.symbol);
                 },
                 [&](Check& check) {
                   check.condition = remap(check.condition);
                   for (Expr& value : check.values) value = remap(value);
                 },
                 [&](Call& call) {
                   windows(call.inputs);
                   windows(call.outputs);
                 },
                 [&](Invoke& invoke) {
                   for (Invoke::Operand& operand : invoke.operands) {
                     if (operand.value) operand.value = remap(*operand.value);
                     if (operand.array) operand.array = remap(*operand.array);
                   }
                   for (Memlet& result : invoke.results) result = remap(result);
                 },
                 [&](Nest& nest) {
                   define(nest.dims);
                   nest.body = remap(nest.body);
                 },
                 [&](While& loop) { loop.body = remap(loop.body); },
                 [&](Branch& b) {
                   b = {remap(b.condition), remap(b.then), remap(b.otherwise)};
                 },
                 [&](Exit&) {},
                 [&](Carry& carry) {
                   for (Carry::Move& move : carry.moves)
                     move = {remap(move.target), remap(move.source)};
                 },
                 [&](Return& results) {
                   for (Return::Item& item : results.items) {
                     if (item.array) item.array = remap(*item.array);
                     if (item.scalar) item.scalar = remap(*item.scalar);
                   }
                 },
             },
             what);
  return op.with(std::move(what));
}

Region Remap::operator()(const Region& region) {
  std::vector<Op> ops;
  auto local = region.locals().begin();
  for (const Op& op : region.ops()) {
    // A layout may use the symbols defined before its container's first use.
    for (; refresh_ && local != region.locals().end() && op.effects().touches(*local); ++local)
      copy(*local);
    ops.push_back((*this)(op));
  }
  std::vector<Container> locals;
  for (const Container& old : region.locals()) {
    // A local that is redirected to an existing container is not redeclared here.
    const Container now = (*this)(old);
    const bool existing = now != old && (region.owns(now) || region.effects().touches(now));
    if (!existing && now.role() != Container::Role::argument) locals.push_back(now);
  }
  return Region(std::move(ops), std::move(locals));
}

Program Remap::operator()(const Program& program) {
  Program result{.name = program.name, .strict = program.strict, .functions = program.functions};
  for (const Parameter& parameter : program.parameters) {
    if (const auto* container = std::get_if<Container>(&parameter)) {
      result.parameters.emplace_back((*this)(*container));
    } else if (!symbols_.contains(std::get<Symbol>(parameter))) {
      result.parameters.push_back(parameter);
    }
  }
  for (const Sym& requirement : all(program.requirements))
    if (requirement != 1) result.requirements.push_back(requirement);
  for (const auto& [a, b] : program.overlaps) result.overlaps.emplace_back((*this)(a), (*this)(b));
  result.body = (*this)(program.body);
  return result;
}

}  // namespace triode
