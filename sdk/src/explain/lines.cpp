#include "lines.hpp"

#include <filesystem>

#include <triode/support/source_line.hpp>

#include "estimates.hpp"

namespace triode::detail {
namespace {

/// Of a loop whose length depends on data.
constexpr double guessed_trips = 16;
/// In additions: an element that a subscript from data picks, and one that a routine is given.
constexpr double scattered_element = 8;
constexpr double routine_element = 8;

class Coster {
 public:
  Coster(const Program& program, const SymbolValues& values) : program_(program), values_(values) {}

  void add(const Op& op, double times) {
    const Span& span = op.span();
    std::vector<Expr> seen;
    for (const Expr& expr : op.expressions()) add(expr, span, times, seen);
    if (const auto* tasklet = op.as<Tasklet>()) charge(span, times * cost_of(tasklet->target));
    if (const auto* let = op.as<Let>(); let && !let->value.symbolic())
      from_data_.insert(let->symbol);
    if (const auto* call = op.as<Call>())
      for (const auto* windows : {&call->inputs, &call->outputs})
        for (const Window& window : *windows)
          charge(span, times * routine_element * points(window.dims));
    if (const auto* invoke = op.as<Invoke>()) add(*invoke, times);
    if (op.as<Nest>()) times *= points(op.as<Nest>()->dims);
    if (op.as<While>()) times *= guess();
    if (op.as<Branch>()) times /= 2;
    for (const Region& region : op.regions())
      for (const Op& inner : region.ops()) add(inner, times);
  }

  LineCosts result() const {
    LineCosts costs{.is_known = is_known_};
    for (const auto& [key, line] : lines_) costs.lines.push_back(line);
    return costs;
  }

 private:
  /// The C++ compiler computes a repeated part once.
  void add(const Expr& part, const Span& around, double times, std::vector<Expr>& seen) {
    if (part.cost() == 0 || std::ranges::count(seen, part) > 0) return;
    seen.push_back(part);
    if (part.load()) return charge(around, times * cost_of(*part.load()));
    const Span& origin = part.origin() ? part.origin() : around;
    int own = part.cost();
    for (const Expr& operand : part.operands()) {
      own -= operand.cost();
      add(operand, origin, times, seen);
    }
    charge(origin, times * std::max(own, 1));
  }

  /// A function that calls itself counts once, as if it went round a loop.
  void add(const Invoke& invoke, double times) {
    const Program* function = program_.function(invoke.function);
    if (function == nullptr || !entered_.insert(invoke.function)) return;
    for (const Op& op : function->body.ops()) add(op, times * guess());
  }

  double cost_of(const Memlet& element) const {
    const auto is_scattered = [&](const Sym& index) {
      return index.symbols().intersects(from_data_);
    };
    return std::ranges::any_of(element.index, is_scattered) ? scattered_element
           : element.index.empty()                          ? 0
                                                            : 1;
  }

  double points(const std::vector<Dim>& dims) {
    double count = 1;
    for (const Dim& dim : dims) {
      const std::optional<std::int64_t> extent = value_of(dim.extent(), values_);
      count *= extent ? static_cast<double>(std::max<std::int64_t>(*extent, 1)) : guess();
    }
    return count;
  }

  double guess() { return is_known_ = false, guessed_trips; }

  void charge(const Span& span, double cost) {
    if (!span || cost == 0) return;
    lines_.try_emplace({span.file->name, span.line}, span, 0).first->second.second += cost;
  }

  const Program& program_;
  const SymbolValues& values_;
  std::map<std::pair<std::string, int>, std::pair<Span, double>> lines_;
  FlatSet<Symbol> from_data_;
  FlatSet<std::string> entered_;
  bool is_known_ = true;
};

/// "5-7, 9"
std::string ranges_of(const FlatSet<int>& numbers) {
  std::vector<std::pair<int, int>> runs;
  for (const int number : numbers)
    if (!runs.empty() && runs.back().second == number - 1) {
      runs.back().second = number;
    } else {
      runs.emplace_back(number, number);
    }
  return join(runs, ", ", [](const auto& run) {
    return run.first == run.second ? text_of(run.first) : format("{}-{}", run.first, run.second);
  });
}

std::string routine_of(const Call& call) {
  const auto routine = call.attributes.find("routine");
  return routine == call.attributes.end() ? call.kind : routine->second;
}

struct Outliner {
  const Program& program;
  const SymbolValues& values;
  /// Of the sequential loops so far. A condition on one of them changes during a call.
  FlatSet<Symbol> indices{};

  std::string of(const Region& region, const Span& around, const std::string& indent) {
    std::string text;
    for (const Op& op : region.ops()) text += of(op, around, indent);
    return text;
  }

  std::string of(const Op& op, const Span& around, const std::string& indent) {
    const auto heading = [&](const std::string& what, const std::vector<Span>& lines) {
      return format("{}{}{}{}\n", indent, what, op.span() ? " at " : "", describe_lines(lines));
    };
    const auto under = [&](const std::string& what, const Region& region) {
      const std::string inner = of(region, op.span(), indent + "  ");
      return inner.empty() ? "" : heading(what, {op.span()}) + inner;
    };
    if (const auto* branch = op.as<Branch>()) {
      const Sym* condition = branch->condition.symbolic();
      if (const auto taken = condition && !condition->symbols().intersects(indices)
                                 ? value_of(*condition, values)
                                 : std::nullopt)
        return of(*taken != 0 ? branch->then : branch->otherwise, around, indent);
      const std::string first = under("under a condition", branch->then);
      return first + under(first.empty() ? "under a condition" : "otherwise", branch->otherwise);
    }
    if (!is_kernel(op) && !is_loop(op)) return "";
    if (is_loop(op) && holds(op, is_kernel)) {
      if (op.as<Nest>()) indices.insert(op.as<Nest>()->dims.front().index);
      // Tiling makes several loops of one.
      const bool is_told = around && op.span().line == around.line;
      return is_told ? of(op.regions().front(), around, indent)
                     : under(describe_kind(op), op.regions().front());
    }
    std::vector<Span> lines;
    for (const auto& [line, cost] : line_costs(op, program, values).lines) lines.push_back(line);
    return heading(describe_kind(op), lines.empty() ? std::vector{op.span()} : lines);
  }
};

}  // namespace

std::string outline_of(const Program& program, const SymbolValues& values) {
  return Outliner{program, values}.of(program.body, {}, "  ");
}

double LineCosts::total() const {
  double sum = 0;
  for (const auto& [line, cost] : lines) sum += cost;
  return sum;
}

LineCosts line_costs(const Op& op, const Program& program, const SymbolValues& values) {
  Coster coster(program, values);
  coster.add(op, 1);
  return coster.result();
}

std::string describe_lines(const std::vector<Span>& lines, const Span& here) {
  std::map<std::string, FlatSet<int>> files;
  for (const Span& line : lines)
    if (line) files[line.file->name].insert(line.line);
  return join(files, " and ", [&](const auto& file) {
    const auto& [name, numbers] = file;
    if (here && name == here.file->name)
      return format("line{} {}", numbers.size() > 1 ? "s" : "", ranges_of(numbers));
    return format("{}:{}", std::filesystem::path(name).filename().string(), ranges_of(numbers));
  });
}

std::string code_on(const Span& line) {
  std::string_view code = line ? source_line(line) : "";
  code.remove_prefix(std::min(code.find_first_not_of(" \t"), code.size()));
  return std::string(code);
}

std::string describe_kind(const Op& op) {
  if (communicates(op)) return "communication";
  if (transfers(op)) return "copy to or from the GPU";
  if (const auto* call = op.as<Call>()) {
    const std::string routine = routine_of(*call);
    return routine == Call::foreign ? "library call"
           : routine == "host"      ? "call of Python"
                                    : routine;
  }
  if (op.as<Invoke>()) return "call of a function";
  if (op.as(Nest::Kind::map)) return "parallel loop";
  return op.as(Nest::Kind::reduce) ? "reduction" : "sequential loop";
}

bool transfers(const Op& op) { return op.as<Call>() && routine_of(*op.as<Call>()) == "transfer"; }

bool communicates(const Op& op) {
  return op.as<Call>() && routine_of(*op.as<Call>()).starts_with("mesh.");
}

}  // namespace triode::detail
