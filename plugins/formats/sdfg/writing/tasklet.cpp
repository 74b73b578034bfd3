// An element gets a connector of its own if it is always touched, and nothing in the tasklet
// depends on when: DaCe reads those before the code and writes them after it. Any other is reached
// through a connector for its whole array.

#include "tasklet.hpp"

#include <triode/analysis/footprint.hpp>

namespace triode::sdfg {
namespace {

std::string message_literal(const std::string& message) {
  std::string text;
  for (const char c : message)
    text += c == '"' ? '\'' : c == '\\' || (static_cast<unsigned char>(c) < ' ') ? ' ' : c;
  return '"' + text + '"';
}

class Writer {
 public:
  Writer(bool resolves, Names& names)
      : resolves_(resolves),
        names_(names),
        python_(
            names, [this](const Memlet& element) { return load(element); },
            [this](const std::string& text) { return hold(text); }) {}

  TaskletCode write(const Region& body, const Aliases& aliases) {
    find_whole_arrays(body, aliases);
    region(body);
    result_.code = prologue_ + result_.code;
    return std::move(result_);
  }

 private:
  void find_whole_arrays(const Region& body, const Aliases& aliases) {
    const Footprint accesses = footprint(Op(Branch{Expr::condition(1), body}, {}));
    FlatSet<Container> conditional;
    for (const Op& op : body.ops()) {
      if (!op.as<Branch>()) continue;
      for (const Region& arm : op.regions())
        conditional.merge(arm.effects().reads), conditional.merge(arm.effects().writes);
    }
    const bool checks = body.effects().raises;
    for (auto access = accesses.begin(); access != accesses.end(); ++access) {
      const Container& array = access->container();
      const auto is_fixed = [&](const Sym& k) {
        return is_polynomial(k) && !k.symbols().intersects(access->inner) &&
               (!checks || k.constant());
      };
      if (conditional.contains(array) || !std::ranges::all_of(access->element.index, is_fixed))
        whole_.insert(array);
      for (auto earlier = accesses.begin(); earlier != access; ++earlier) {
        const Container& other = earlier->container();
        if (!earlier->writes() || (resolves_ && earlier->reduction) ||
            (other != array && !aliases.may_share(other, array)))
          continue;
        whole_.insert(array);
        whole_.insert(other);
      }
    }
  }

  void line(const std::string& text) { result_.code += indent_ + text + "\n"; }

  std::string hold(const std::string& text) {
    std::string name = format("_t{}", held_++);
    line(name + " = " + text);
    return name;
  }

  /// Returns the connector, and whether it is new.
  std::pair<std::string, bool> connect(const Memlet& element, bool is_output,
                                       std::optional<Prim> reduction) {
    Connection wanted{"", element.container, is_output, {}, reduction};
    if (!whole_.contains(element.container)) wanted.first_and_last = {element.index, element.index};
    for (const Connection& known : result_.connections)
      if (known.array == wanted.array && known.is_output == is_output &&
          known.first_and_last == wanted.first_and_last && known.reduction == reduction &&
          !(is_output && wanted.first_and_last))
        return {known.connector, false};
    wanted.connector = format("_{}{}", is_output ? "out" : "in", result_.connections.size());
    return {result_.connections.emplace_back(wanted).connector, true};
  }

  std::string subscripts(const Memlet& element) const {
    std::vector<std::string> parts;
    for (int axis = 0; axis < element.container.rank() && whole_.contains(element.container);
         ++axis)
      if (element.container.shape()[axis] != 1)
        parts.push_back(python_.integer(element.index[axis]));
    return parts.empty() ? "" : "[" + join(parts) + "]";
  }

  /// DaCe passes a single number by value, so a variable follows its changes.
  bool is_shadowed(const Container& array) const {
    return whole_.contains(array) && product(array.shape()) == 1;
  }

  std::string load(const Memlet& element) {
    if (locals_.contains(element.container)) return names_(element.container);
    const auto [connector, is_new] = connect(element, false, std::nullopt);
    if (!is_shadowed(element.container)) return connector + subscripts(element);
    if (is_new) prologue_ += format("{}_now = {}\n", connector, connector);
    return connector + "_now";
  }

  void assign(const Tasklet& tasklet) {
    const Memlet& target = tasklet.target;
    const bool is_local = locals_.contains(target.container);
    const std::optional<Prim> resolution =
        resolves_ && !is_local ? tasklet.reduction : std::nullopt;
    std::string value = python_(tasklet.reduction && !resolution
                                    ? Expr(*tasklet.reduction, {Expr(target), tasklet.value})
                                    : tasklet.value);
    if (is_local || (is_shadowed(target.container) && !resolution)) {
      const std::string variable = load(target);
      line(variable + " = " + value);
      value = variable;
    }
    if (!is_local)
      line(connect(target, true, resolution).first + subscripts(target) + " = " + value);
  }

  void indented(const Region& body) {
    indent_ += "    ";
    body.empty() ? line("pass") : region(body);
    indent_.resize(indent_.size() - 4);
  }

  void region(const Region& body) {
    for (const Container& local : body.locals()) {
      locals_.insert(local);
      line(names_.define(local) + " = " + python_(Expr::number(0, local.dtype())));
    }
    for (const Op& op : body.ops()) {
      if (const auto* tasklet = op.as<Tasklet>()) assign(*tasklet);
      if (const auto* let = op.as<Let>())
        line(format("{} = dace.int64({})", names_.define(let->symbol), python_(let->value)));
      if (const auto* check = op.as<Check>()) {
        std::string arguments = message_literal(check->message);
        for (const Expr& value : check->values) arguments += ", " + python_(value);
        line(format("if not {}:", python_(check->condition)));
        line(format("    raise {}({})",
                    *result_.exceptions.insert(identifier(check->exception)).first, arguments));
      }
      if (const auto* branch = op.as<Branch>()) {
        line(format("if {}:", python_(branch->condition)));
        indented(branch->then);
        if (!branch->otherwise.empty()) line("else:"), indented(branch->otherwise);
      }
    }
  }

  bool resolves_;
  Names& names_;
  Python python_;
  FlatSet<Container> whole_;
  FlatSet<Container> locals_;
  TaskletCode result_;
  std::string prologue_;
  std::string indent_;
  int held_ = 0;
};

}  // namespace

bool fits_a_tasklet(const Region& body) {
  const auto fits = [](const Op& op) {
    return op.as<Tasklet>() || op.as<Let>() || op.as<Check>() ||
           (op.as<Branch>() && std::ranges::all_of(op.regions(), fits_a_tasklet));
  };
  return std::ranges::all_of(body.locals(), &Container::is_scalar) &&
         std::ranges::all_of(body.ops(), fits);
}

std::string resolution_for(Prim prim, DType dtype) {
  if (prim == Prim::add || prim == Prim::mul)
    return format("lambda a, b: a {} b", prim == Prim::add ? '+' : '*');
  // DaCe's would lose a NaN.
  if ((prim == Prim::min || prim == Prim::max) && is_integer(dtype) && size_of(dtype) >= 4)
    return format("lambda a, b: {}(a, b)", prim);
  return "";
}

bool has_resolvable_reductions(const Region& body) {
  return std::ranges::all_of(
      footprint(Op(Branch{Expr::condition(1), body}, {})), [](const Access& access) {
        return !access.reduction ||
               !resolution_for(*access.reduction, access.container().dtype()).empty();
      });
}

TaskletCode tasklet_for(const Region& body, bool resolves, const Aliases& aliases, Names& names) {
  return Writer(resolves, names).write(body, aliases);
}

}  // namespace triode::sdfg
