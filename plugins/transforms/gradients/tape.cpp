// Where a value that the reverse sweep asks for is to be found.

#include "tape.hpp"

namespace triode::gradients {
namespace {

std::vector<Facts> facts_along(const Region& region, const Facts& start) {
  std::vector<Facts> all{start};
  for (const Op& op : region.ops()) {
    const Sym fact = established_by(op);
    all.push_back(fact == 1 ? all.back() : all.back().with(fact));
  }
  return all;
}

/// The same use, as it looks from outside the frame.
Access from_outside(Access use, const Tape::Frame& frame) {
  for (const Op& op : frame.region.ops())
    if (const auto* let = op.as<Let>()) use.inner.insert(let->symbol);
  if (const auto* nest = frame.owner->as<Nest>()) {
    use.dims.insert(use.dims.begin(), nest->dims.begin(), nest->dims.end());
    for (const Dim& dim : nest->dims) {
      use.inner.insert(dim.index);
      use.domain = use.domain && dim.contains(dim.index);
    }
  }
  return perhaps(std::move(use));
}

bool depends_on_data(const Access& use) {
  FlatSet<Symbol> lets = use.inner;
  for (const Dim& dim : use.dims) lets.erase(dim.index);
  return std::ranges::any_of(use.element.index,
                             [&](const Sym& s) { return s.symbols().intersects(lets); });
}

/// Whether it writes the container one element at a time.
bool writes_piecemeal(const Region& region, const Container& container) {
  return std::ranges::all_of(region.users(container), [&](int position) {
    const Op& op = region.ops()[position];
    const auto inside = [&](const Region& arm) { return writes_piecemeal(arm, container); };
    return !op.effects().writes.contains(container) || op.as<Tasklet>() ||
           (op.as<Branch>() && std::ranges::all_of(op.regions(), inside));
  });
}

}  // namespace

Access perhaps(Access use) {
  use.inner.insert(Symbol("reached"));
  return use;
}

Access reading(const Window& window) {
  Access use{window.memlet, Access::Mode::read, {}};
  use.dims = window.dims;
  for (const Dim& dim : window.dims) {
    use.inner.insert(dim.index);
    use.domain = use.domain && dim.contains(dim.index);
  }
  return use;
}

Tape::Tape(const Region& region, Region later, const Facts& facts, const Aliases& aliases,
           bool strict)
    : frames{{std::nullopt, region, facts_along(region, facts)}},
      later_(std::move(later)),
      overwrites_(region, aliases),
      strict_(strict) {}

void Tape::enter(const Op& owner, const Region& region, const Facts& facts) {
  frames.push_back({owner, region, facts_along(region, facts)});
}

bool Tape::is_in_unordered() const {
  return std::ranges::any_of(frames, [](auto& f) { return f.owner && is_unordered(*f.owner); });
}

double Tape::typical(const Sym& size) const {
  constexpr std::int64_t usual_extent = 1000;
  constexpr std::int64_t usual_index = 300;
  FlatSet<Symbol> indices;
  for (const Frame& frame : frames)
    if (const Nest* nest = frame.owner ? frame.owner->as<Nest>() : nullptr)
      for (const Dim& dim : nest->dims) indices.insert(dim.index);
  const auto value = [&](const Symbol& s) {
    return indices.contains(s) ? usual_index : usual_extent;
  };
  auto total = static_cast<double>(size.offset());
  for (const Term& term : size.terms()) {
    auto part = static_cast<double>(term.coefficient);
    for (const Atom& factor : term.factors)
      part *= static_cast<double>(factor.value().evaluate(value));
    total += part;
  }
  return std::max(total, size == 0 ? 0.0 : 1.0);
}

std::size_t Tape::owner_of(const Container& container) const {
  std::size_t level = frames.size() - 1;
  while (level > 0 && !frames[level].region.owns(container)) --level;
  return level;
}

bool Tape::changes(const Frame& frame, int begin, int end, const Access& use) {
  return std::any_of(frame.region.ops().begin() + begin, frame.region.ops().begin() + end,
                     [&](const Op& op) { return overwrites_(op, use, facts()); });
}

bool Tape::is_in_place(const Access& use, Moment moment) {
  const Container& container = use.container();
  if (owner_of(container.root()) > 0) return false;
  for (const Frame& frame : frames) {
    const bool is_done = &frame != &top() || moment == Moment::after;
    if (changes(frame, frame.position + (is_done ? 1 : 0),
                static_cast<int>(frame.region.ops().size()), use))
      return false;
    if (!frame.owner || !is_sequential(*frame.owner)) continue;
    // A block may be run again, on other memory.
    if (frame.block && overwrites_(*frame.owner, container)) return false;
    const Nest* loop = frame.owner->as<Nest>();
    const Sym is_later = loop ? Sym(loop->dims[0].index.twin()) > loop->dims[0].index : 1;
    if (overwrites_(*frame.owner, use, facts(), is_later)) return false;
  }
  return std::ranges::none_of(later_.ops(),
                              [&](const Op& op) { return overwrites_(op, container); });
}

Memlet Tape::recall(const Access& use, Moment moment) {
  if (is_in_place(use, moment)) {
    Frame& outermost = frames.front();
    if (!is_better_forgotten(use.container(), outermost.position)) return use.element;
    return {need_for(outermost, reading(whole(use.container())), outermost.position).placeholder,
            use.element.index};
  }
  struct Place {
    std::size_t level;
    int position;
    Access use;
  };
  Place best{frames.size() - 1, top().position + (moment == Moment::after ? 1 : 0), use};
  const Container& container = use.container();
  for (Place now = best; now.level > owner_of(container);) {
    const Frame& frame = frames[now.level];
    const Frame& around = frames[now.level - 1];
    const bool is_loop = is_sequential(*frame.owner);
    const bool from_entry = is_loop ? !overwrites_(*frame.owner, now.use, facts())
                                    : !changes(frame, 0, now.position, now.use);
    const auto end = static_cast<int>(frame.region.ops().size());
    if (!from_entry && (is_loop || changes(frame, now.position, end, now.use))) break;
    now = {now.level - 1, around.position + (from_entry ? 0 : 1), from_outside(now.use, frame)};
    // A whole array is too much to copy for each of its elements that changes.
    const bool is_dear =
        depends_on_data(now.use) &&
        std::any_of(frames.begin() + 1, frames.begin() + static_cast<std::ptrdiff_t>(now.level) + 1,
                    [&](const Frame& outer) {
                      return is_sequential(*outer.owner) && overwrites_(*outer.owner, container) &&
                             writes_piecemeal(outer.region, container);
                    });
    if (!frame.owner->as<Branch>() && !is_dear) best = now;
  }
  return {need_for(frames[best.level], best.use, best.position).placeholder, use.element.index};
}

Tape::Need& Tape::need_for(Frame& frame, const Access& use, int moment) {
  const Container& container = use.container();
  FlatSet<Symbol> used = container.symbols();
  std::vector<std::optional<Sym>> fixed;
  for (const Sym& subscript : use.element.index) {
    used.merge(subscript.symbols());
    fixed.push_back(subscript.symbols().intersects(use.inner) ? std::nullopt
                                                              : std::optional(subscript));
  }
  for (const Dim& dim : use.dims) used.merge(dim.begin.symbols()), used.merge(dim.end.symbols());
  int since = moment;
  for (; since > 0; --since) {
    const Op& op = frame.region.ops()[since - 1];
    if (op.as<Let>() ? used.contains(op.as<Let>()->symbol) : overwrites_(op, container)) break;
  }

  auto found = std::ranges::find_if(frame.needs, [&](const Need& need) {
    return need.original == container && need.since == since && need.fixed == fixed;
  });
  if (found == frame.needs.end()) {
    const Container placeholder =
        Container::temporary(container.name(), container.dtype(), container.shape());
    found = frame.needs.insert(found, {container, placeholder, since, moment, fixed, {}});
  }
  found->earliest = std::min(found->earliest, moment);
  found->uses.push_back(use);
  return *found;
}

Expr Tape::recall(const Expr& expr) {
  std::vector<std::pair<Memlet, Memlet>> known;
  return expr.with_loads([&](const Memlet& element) {
    auto found = std::ranges::find(known, element, &std::pair<Memlet, Memlet>::first);
    if (found == known.end())
      found = known.emplace(found, element, recall(reading(scalar_window(element))));
    return Expr(found->second);
  });
}

Window Tape::recall(const Window& window, Moment moment) {
  return {window.dims, recall(reading(window), moment)};
}

}  // namespace triode::gradients
