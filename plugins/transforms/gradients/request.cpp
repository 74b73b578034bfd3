#include "request.hpp"

#include <triode/analysis/footprint.hpp>

#include "control.hpp"
#include "forward.hpp"
#include "pruning.hpp"
#include "reverse.hpp"

namespace triode::gradients {
namespace {

using Windows = std::vector<Window>;

Windows slice(const Windows& all, std::size_t first, std::size_t count) {
  const std::span part = std::span(all).subspan(first, count);
  return {part.begin(), part.end()};
}

bool are_alike(const Windows& a, const Windows& b) {
  return std::ranges::equal(a, b, [](const Window& x, const Window& y) {
    return x.dims.size() == y.dims.size() && is_inexact(x.memlet.container.dtype()) &&
           x.memlet.container.dtype() == y.memlet.container.dtype();
  });
}

bool is_request(const Op& op) {
  return as_node(op, node::independent) || as_node(op, node::dependent) ||
         as_node(op, node::pull_back);
}

const Container& token_of(const Op& end) {
  const Call& call = *end.as<Call>();
  if (call.inputs.empty() || !call.inputs[0].memlet.container.is_scalar())
    fail(end.span(), "this '{}' does not take a token first", call.kind);
  return call.inputs[0].memlet.container;
}

class Request {
 public:
  Request(const Cursor& end, const Registry& registry)
      : token_(token_of(*end)),
        within_(end.within_owner_of(token_)),
        region_(without_groups(within_.region())),
        context_{end.whole_program(), registry, {}, false} {
    const std::span<const int> users = region_.users(token_);
    const auto node_at = [&](std::size_t k, const char* kind) {
      return k < users.size() ? as_node(region_.ops()[users[k]], kind) : nullptr;
    };
    if (!node_at(0, node::independent) || !node_at(1, node::dependent))
      fail(end->span(), "the start and the end of this function do not stand in one region");
    first_ = users[0], last_ = users[1], final_use_ = users.back();
    read_operands(*node_at(0, node::independent), *node_at(1, node::dependent));
    int requests = 0;
    walk(context_.program,
         [&](const Op& op) { requests += as_node(op, node::independent) ? 1 : 0; });
    context_.level.is_last = requests == 1;
  }

  Differentiation run() {
    const Problem problem = this->problem();
    Draft out{region_.ops()[first_].span(),
              {region_.ops().begin(), region_.ops().begin() + first_}};
    out.locals = region_.locals();
    std::erase_if(out.locals, [&](const Container& local) { return problem.region.owns(local); });
    for (const auto* ends : {&problem.sources, &problem.sinks})
      for (const Container& container : *ends) out.declare(container);
    Region rest({region_.ops().begin() + last_ + 1, region_.ops().end()});
    if (context_.is_reverse) {
      rest = in_reverse(problem, rest, out);
    } else {
      out.add(without_marks(with_tangents(problem, tangents_, tangents_of_results_, context_),
                            context_.level));
    }
    for (std::size_t k = 0; k < results_.size(); ++k) out.copy(results_[k], outputs_[k]);
    out.add(rest);

    Differentiation result{within_, out.region()};
    if (context_.level.is_last) result.region = without_marks(result.region, context_.level);
    result.region = without_dead_code(without_copies(without_dead_code(result.region)));
    for (auto& [name, function] : context_.functions)
      result.functions.push_back(std::move(function));
    if (!result.functions.empty() && !within_.function().empty())
      fail(out.span, "a recursive function cannot take the derivative of another; take it outside");
    result.plans = std::move(context_.plans);
    return result;
  }

 private:
  void read_operands(const Call& begin, const Call& end) {
    context_.level.number = level_of(begin);
    context_.is_reverse =
        !begin.attributes.contains("mode") || begin.attributes.at("mode") != "forward";
    is_silent_ = begin.attributes.contains("silent");
    const std::size_t sets = context_.is_reverse ? 1 : 2;
    const std::size_t arguments = begin.outputs.size() - 1, results = end.inputs.size() - 1;
    const bool has_all = !begin.outputs.empty() && begin.inputs.size() == sets * arguments &&
                         end.outputs.size() == sets * results;
    if (has_all) {
      arguments_ = slice(begin.inputs, 0, arguments);
      tangents_ = slice(begin.inputs, (sets - 1) * arguments, arguments);
      copies_ = slice(begin.outputs, 1, arguments);
      outputs_ = slice(end.inputs, 1, results);
      results_ = slice(end.outputs, 0, results);
      tangents_of_results_ = slice(end.outputs, (sets - 1) * results, results);
    }
    if (!has_all || !are_alike(arguments_, tangents_) || !are_alike(arguments_, copies_) ||
        !are_alike(outputs_, results_) || !are_alike(outputs_, tangents_of_results_))
      fail(region_.ops()[first_].span(), "the operands of this derivative do not match");
  }

  /// The function between copies from its sources and to its sinks, whose values nothing reads.
  Problem problem() {
    Region function = part_of(region_, first_ + 1, last_);
    if (holds(function, is_request))
      fail(region_.ops()[first_].span(),
           "the derivatives within this function must be taken first");
    refuse_overlaps(function);
    // What outlives the function is not its own.
    std::vector<Container> own = function.locals();
    std::erase_if(own,
                  [&](const Container& local) { return region_.users(local).back() >= last_; });
    function = Region(function.ops(), own);
    if (is_silent_) function = silenced(function, context_);

    Problem problem;
    Draft out{region_.ops()[first_].span()};
    const auto end_for = [](const Window& window) {
      const Container& named = window.memlet.container;
      return whole(Container::temporary(named.name(), named.dtype(), window.shape()));
    };
    for (std::size_t k = 0; k < arguments_.size(); ++k) {
      const Window source = end_for(arguments_[k]);
      const Index& at = source.memlet.index;
      const Expr value =
          with_derivative(Expr(arguments_[k].at(at)), Expr(source.memlet), context_.level.number);
      out.add(over(source.dims, {copies_[k].at(at), value}, out.span));
      problem.sources.push_back(source.memlet.container);
    }
    out.add(function);
    for (const Window& output : outputs_) {
      const Window sink = end_for(output);
      out.copy(sink, output);
      problem.sinks.push_back(sink.memlet.container);
    }
    for (const Window& copy : copies_)
      if (const Container& own = copy.memlet.container;
          region_.owns(own) && region_.users(own).front() == first_ &&
          region_.users(own).back() < last_ && !out.region().owns(own))
        out.declare(own);
    problem.region = out.region();
    return problem;
  }

  /// The function works on a copy of each argument.
  void refuse_overlaps(const Region& function) const {
    // Each container that the function uses, with the one that it stands for.
    std::vector<std::pair<Container, Container>> used;
    for (std::size_t k = 0; k < arguments_.size(); ++k)
      used.emplace_back(copies_[k].memlet.container, arguments_[k].memlet.container.root());
    for (const Container& other : function.effects().touched()) used.emplace_back(other, other);
    for (const auto& [copy, argument] : std::span(used).first(arguments_.size()))
      for (const auto& [name, other] : used)
        if (within_.program().allows_overlap(argument, other) &&
            (may_write(function, name) || may_write(function, copy)))
          fail(region_.ops()[first_].span(),
               "'{}' overlaps '{}', and the function writes to one of them; pass a copy", argument,
               other);
  }

  /// Adds the forward sweep, and returns `rest` with the reverse sweep wherever it is asked for.
  Region in_reverse(const Problem& problem, const Region& rest, Draft& out) {
    const auto pulls_back = [&](const Op& op) {
      return as_node(op, node::pull_back) && token_of(op) == token_;
    };
    const bool is_once = region_.users(token_).size() == 3 && pulls_back(region_.ops()[final_use_]);
    const Region later({region_.ops().begin() + last_ + 1, region_.ops().begin() + final_use_ + 1});
    Facts facts = within_.sibling(0).facts();
    for (const Op& op : out.ops) facts = facts.with(established_by(op));

    const Sweeps sweeps = reversed(problem, later, !is_once, facts, context_);
    out.add(without_marks(Region(sweeps.forward.ops), context_.level));
    out.locals.insert(out.locals.end(), sweeps.forward.locals.begin(), sweeps.forward.locals.end());
    return expanded(rest, [&](const Op& op) -> std::optional<Region> {
      if (!pulls_back(op)) return std::nullopt;
      const Call& call = *op.as<Call>();
      const Windows seeds = slice(call.inputs, 1, call.inputs.size() - 1);
      if (!are_alike(seeds, outputs_) || !are_alike(call.outputs, arguments_))
        fail(op.span(), "the operands of this derivative do not match");
      return without_marks(sweeps.backward(seeds, call.outputs), context_.level);
    });
  }

  /// An argument that nothing writes needs no copy.
  Region without_copies(Region region) const {
    for (std::size_t k = 0; k < arguments_.size(); ++k) {
      const Container& copy = copies_[k].memlet.container;
      const Container& argument = arguments_[k].memlet.container;
      const std::span<const int> users = region.users(copy);
      if (users.empty() || !region.owns(copy) || region.exposes(copy) || copy.rank() == 0) continue;
      const auto writes_either = [&](const Op& op) {
        return std::ranges::any_of(op.effects().writes, [&](const Container& written) {
          return written == copy || within_.aliases().may_share(written, argument);
        });
      };
      const auto ops = region.ops().begin();
      if (copies_[k].shape() != copy.shape() || copies_[k].strides() != copy.strides() ||
          std::any_of(ops + users.front() + 1, ops + users.back() + 1, writes_either))
        continue;
      Remap original;
      original.set(copy, argument, [&](const Index& at) { return arguments_[k].at(at).index; });
      region = expanded(region, [&](const Op& op) {
                 const bool fills_it =
                     op.as<Tasklet>() && op.as<Tasklet>()->target.container == copy;
                 return fills_it ? std::optional(Region()) : std::nullopt;
               }).with_each_op(std::ref(original));
    }
    return region;
  }

  Container token_;
  Cursor within_;
  Region region_;
  Context context_;
  int first_ = 0, last_ = 0, final_use_ = 0;
  bool is_silent_ = false;
  Windows arguments_, tangents_, copies_;
  Windows outputs_, results_, tangents_of_results_;
};

}  // namespace

std::shared_ptr<const Differentiation> differentiate(const Cursor& end, const Registry& registry) {
  struct Memory {
    Cursor end;
    std::shared_ptr<const Differentiation> result;
  };
  thread_local std::optional<Memory> last;
  const auto identity = [](const Cursor& at) {
    return std::tuple(at.program().body.ops().data(), &at->what(), at.program().strict);
  };
  if (!last || identity(last->end) != identity(end))
    last = {end, std::make_shared<const Differentiation>(Request(end, registry).run())};
  return last->result;
}

std::optional<Cursor> end_around(const Cursor& op) {
  for (std::optional<Cursor> at = op; at; at = at->parent()) {
    const Region& region = at->region();
    for (int k = at->position() + 1; region.effects().ordered && k < std::ssize(region.ops()); ++k)
      if (const Call* end = as_node(region.ops()[k], node::dependent);
          end && !end->inputs.empty() &&
          region.users(end->inputs[0].memlet.container).front() < at->position())
        return at->sibling(k);
  }
  return std::nullopt;
}

}  // namespace triode::gradients
