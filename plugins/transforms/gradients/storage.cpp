#include "storage.hpp"

#include "control.hpp"

namespace triode::gradients {
namespace {

constexpr auto release_node = "release";
/// A release has so many operands for each name: the holder, its distance, the origin and the size.
constexpr std::size_t notes_per_name = 4;

/// Runs a region on which names may share storage, and which have missed a write to theirs.
class StaleReads {
 public:
  struct State {
    std::set<std::pair<Container, Container>> sharing;  ///< In both orders.
    std::set<Container> stale;

    void merge(const State& other) {
      sharing.insert(other.sharing.begin(), other.sharing.end());
      stale.insert(other.stale.begin(), other.stale.end());
    }
    std::size_t size() const { return sharing.size() + stale.size(); }
  };

  std::set<Container> found;

  void run(const Region& region, State& now) {
    for (const Op& op : region.ops()) run(op, now);
    std::erase_if(now.sharing,
                  [&](auto& p) { return region.owns(p.first) || region.owns(p.second); });
    std::erase_if(now.stale, [&](const Container& name) { return region.owns(name); });
  }

 private:
  void run(const Op& op, State& now) {
    if (const auto* carry = op.as<Carry>()) return hand_over(*carry, now);
    const Effects effects = op.with_each_region([](const Region&) { return Region(); }).effects();
    for (const Container& read : effects.reads)
      if (now.stale.contains(read)) found.insert(read);
    for (const auto& [a, b] : now.sharing)
      if (effects.writes.contains(a)) now.stale.insert(b);
    for (std::size_t known = -1; known != now.size();) {
      known = now.size();
      const State before = now;
      for (const Region& inner : op.regions()) {
        State after = before;
        run(inner, after);
        now.merge(after);
      }
      if (op.as<Branch>()) break;
    }
  }

  static void hand_over(const Carry& carry, State& now) {
    std::map<Container, Container> held;
    for (const auto& [target, source] : carry.moves) held.emplace(target, source.root());
    for (const auto& [target, source] : carry.moves) held.emplace(source.root(), source.root());
    for (const auto& [a, b] : now.sharing) held.emplace(a, a);
    for (const Container& name : now.stale) held.emplace(name, name);
    State next;
    for (const auto& [a, of_a] : held) {
      if (now.stale.contains(of_a)) next.stale.insert(a);
      for (const auto& [b, of_b] : held)
        if (a != b && (of_a == of_b || now.sharing.contains({of_a, of_b})))
          next.sharing.emplace(a, b);
    }
    now = std::move(next);
  }
};

class Tracker {
 public:
  Tracker(std::set<Container> names, const Aliases& aliases,
          std::vector<Storage::Release>& releases)
      : names_(std::move(names)), aliases_(aliases), releases_(releases) {}

  Region whole_region(const Region& region) {
    Draft out{region.ops().front().span()};
    next_ = out.variable("storages", integer(0));
    for (const Container& outer : region.effects().touched())
      if (names_.contains(outer)) start(outer, out);
    add(region, out);
    end_scope(0, out);
    return out.region();
  }

 private:
  /// Which storage a name holds, where in it the name starts, and its size. Both are in bytes.
  struct Holding {
    Container name;
    Memlet id, origin, size;
  };

  void start(const Container& name, Draft& out) {
    const bool is_empty = name.role() == Container::Role::carried;
    const auto [origin, length] = is_empty ? std::pair<Sym, Sym>() : origin_and_span(name);
    const int item = size_of(derivative_type(name.dtype()));
    if (!is_empty) out.add(Tasklet{*next_, Expr(*next_) + integer(1)});
    scope_.push_back({name, out.variable("storage", is_empty ? integer(0) : Expr(*next_)),
                      out.variable("origin", integer(item * origin)),
                      out.variable("size", integer(item * length))});
  }

  const Holding& holding(const Container& name) const {
    return *std::ranges::find(scope_, name, &Holding::name);
  }

  void add(const Region& region, Draft& out) {
    out.locals.insert(out.locals.end(), region.locals().begin(), region.locals().end());
    for (int k = 0; k < std::ssize(region.ops()); ++k) {
      const Op& op = region.ops()[k];
      out.span = op.span();
      const auto is_new = [&](const Container& name) {
        return region.owns(name) && region.users(name).front() == k;
      };
      for (const Container& used : op.effects().touched())
        if (names_.contains(used) && is_new(used)) start(used, out);
      if (const auto* carry = op.as<Carry>()) hand_over(*carry, is_new, out);
      out.add(op.with_each_region([&](const Region& inner) {
        if (!inner.effects().carries) return inner;
        Draft body{op.span()};
        const std::size_t outside = scope_.size();
        // The break of an open loop must stay last.
        const int last = static_cast<int>(inner.ops().size()) - (is_open_loop(op) ? 1 : 0);
        add(part_of(inner, 0, last), body);
        end_scope(outside, body);
        body.ops.insert(body.ops.end(), inner.ops().begin() + last, inner.ops().end());
        return body.region();
      }));
    }
  }

  void hand_over(const Carry& carry, const std::function<bool(const Container&)>& is_new,
                 Draft& out) {
    std::vector<Holding> old;
    FlatSet<Container> targets;
    std::vector<Tasklet> updates;
    const auto kept = [&](const Memlet& x) { return out.variable(x.container.name(), Expr(x)); };
    for (const auto& [target, source] : carry.moves) {
      if (!names_.contains(target)) continue;
      const Holding &to = holding(target), &from = holding(source.root());
      targets.insert(target);
      if (!is_new(target)) old.push_back({target, kept(to.id), kept(to.origin), kept(to.size)});
      Sym offset = 0;
      for (const Container* view = &source; view->base(); view = view->base())
        offset = offset + size_of(derivative_type(view->dtype())) * view->offset();
      updates.push_back({to.id, Expr(kept(from.id))});
      updates.push_back({to.origin, Expr(kept(from.origin)) + integer(offset)});
      updates.push_back({to.size, Expr(kept(from.size))});
    }
    for (const Tasklet& update : updates) out.add(update);
    release(old, targets, out);
  }

  void end_scope(std::size_t outside, Draft& out) {
    const std::vector<Holding> ending(scope_.begin() + static_cast<std::ptrdiff_t>(outside),
                                      scope_.end());
    scope_.erase(scope_.begin() + static_cast<std::ptrdiff_t>(outside), scope_.end());
    release(ending, {}, out);
  }

  /// The `targets` have just been given other storage.
  void release(const std::vector<Holding>& released, const FlatSet<Container>& targets,
               Draft& out) {
    if (released.empty()) return;
    Call note{release_node, {}, {}, {{"number", std::to_string(releases_.size())}}};
    Storage::Release& event = releases_.emplace_back();
    std::vector<Holding> others = scope_;
    for (const Holding& survivor : others) event.survivors.push_back(survivor.name);
    for (const Holding& one : released) {
      Expr holder = integer(-1);
      Expr distance = integer(0);
      std::vector<std::int64_t>& holders = event.holders.emplace_back();
      for (std::int64_t k = 0; k < std::ssize(others); ++k) {
        if (!targets.contains(others[k].name) && !aliases_.may_share(one.name, others[k].name))
          continue;
        holders.push_back(k);
        const Expr same = Expr(Prim::eq, {Expr(one.id), Expr(others[k].id)}) &
                          Expr(Prim::ne, {Expr(one.id), integer(0)});
        holder = select(same, integer(k), holder);
        distance = select(same, Expr(one.origin) - Expr(others[k].origin), distance);
      }
      for (const Memlet& figure : {out.variable("holder", holder),
                                   out.variable("distance", distance), one.origin, one.size})
        note.inputs.push_back(scalar_window(figure));
      event.names.push_back(one.name);
      others.push_back(one);
    }
    out.add(note);
  }

  std::set<Container> names_;
  const Aliases& aliases_;
  std::vector<Storage::Release>& releases_;
  std::optional<Memlet> next_;
  std::vector<Holding> scope_;
};

}  // namespace

Region with_steady_views(const Region& given) {
  Region region = given.with_each_op([](const Op& op) {
    return op.effects().carries ? op.with_each_region(with_steady_views) : op;
  });
  for (const Container& view : given.locals()) {
    if (!view.base() || view.base()->role() != Container::Role::carried) continue;
    const Container& base = *view.base();
    const std::span<const int> users = region.users(view);
    const auto rebinds = [&](const Op& op) {
      return op.as<Carry>() &&
             std::ranges::count(op.as<Carry>()->moves, base, &Carry::Move::target);
    };
    if (users.empty()) continue;
    const int end = users.back() + (region.ops()[users.back()].as<Carry>() ? 0 : 1);
    if (std::none_of(region.ops().begin() + users.front(), region.ops().begin() + end,
                     [&](const Op& op) { return holds(op, rebinds); }))
      continue;
    Draft out{region.ops()[users.front()].span(),
              {region.ops().begin(), region.ops().end()},
              {region.locals().begin(), region.locals().end()}};
    const Container holder =
        out.declare({Container::Role::carried, "held_" + base.name(), base.dtype(), base.layout()});
    const Container steady =
        Container::view(view.name(), view.dtype(), view.layout(), holder, view.offset());
    out.ops.emplace(out.ops.begin() + users.front(), Carry{{{holder, base}}}, out.span);
    region = Remap().set(view, steady)(out.region());
  }
  return region;
}

Storage::Storage(const Region& region, const Aliases& aliases, const Activity& active) {
  StaleReads::State start;
  const FlatSet<Container> outer = region.effects().touched();
  for (const Container& a : outer)
    for (const Container& b : outer)
      if (a != b && !a.base() && !b.base() && aliases.may_share(a, b)) start.sharing.emplace(a, b);
  if (start.sharing.empty() && !region.effects().carries) return;
  StaleReads reads;
  StaleReads::State end = start;
  reads.run(region, end);
  entangled_ = std::move(reads.found);

  std::set<std::pair<Container, Container>> related = start.sharing;
  walk(region, [&](const Op& op) {
    if (!op.regions().empty()) return;
    for (const Container& viewed : op.effects().touched())
      if (viewed.base() && viewed.root().role() == Container::Role::carried &&
          viewed.root().rank() == 0)
        entangled_.insert(viewed.root());
    if (!op.as<Carry>()) return;
    for (const auto& [target, source] : op.as<Carry>()->moves) {
      related.emplace(target, source.root()), related.emplace(source.root(), target);
      if (target.shape() != source.shape()) entangled_.insert(target);
    }
  });
  for (std::size_t known = 0; known != entangled_.size();) {
    known = entangled_.size();
    for (const auto& [a, b] : related)
      if (entangled_.contains(a)) entangled_.insert(b);
  }

  for (const Op& op : region.ops()) {
    for (const Container& name : op.effects().touched()) {
      const auto shares = [&](const auto& pair) { return pair.first == name; };
      if (entangled_.contains(name) && active(name) && outer.contains(name) &&
          (name.role() == Container::Role::carried || std::ranges::any_of(start.sharing, shares)))
        fail(op.span(),
             "the derivative cannot be followed through '{}', which may share memory with another "
             "array from outside the function; pass a copy",
             name);
    }
  }
}

Region Storage::tracked(const Region& region, const Activity& active, Shadows& shadows) {
  std::set<Container> names = entangled_;
  std::erase_if(names, [&](const Container& name) { return !active(name); });
  for (const Container& name : names) shadows.carry(name);
  if (names.empty()) return region;
  // Aliases are those at which something runs, and a release may follow a Carry at once.
  const Region observed = expanded(region, [](const Op& op) {
    return op.as<Carry>() ? Region({op, op.with(Let{Symbol("release"), integer(0)})})
                          : Region({op});
  });
  return Tracker(names, Aliases(Program{.body = observed}), releases_).whole_region(region);
}

bool Storage::is_release(const Op& op) {
  return op.as<Call>() && op.as<Call>()->kind == release_node;
}

void Storage::reverse(const Op& release, Shadows& shadows, const Recall& recall, Draft& out) const {
  const Call& note = *release.as<Call>();
  const Release& event = releases_[std::stoul(note.attributes.at("number"))];
  std::vector<Container> others;
  for (const Container& survivor : event.survivors) others.push_back(shadows(survivor));
  Carry rebind;
  for (std::size_t k = 0; k < event.names.size(); ++k) {
    const auto figure = [&](std::size_t which, const char* name) {
      return out.let(name, recall(Expr(note.inputs[notes_per_name * k + which].memlet)));
    };
    const Sym holder = figure(0, "holder"), distance = figure(1, "distance");
    const Sym origin = figure(2, "origin"), size = figure(3, "size");
    const Container shadow = shadows(event.names[k]);
    const DType dtype = shadow.dtype();
    const Container found = out.declare({Container::Role::carried, shadow.name(), dtype, Layout()});
    const auto take = [&](const Container& base, const Sym& bytes, Draft arm) {
      const Sym offset = floor_div(bytes, size_of(dtype));
      arm.add(
          Carry{{{found, arm.declare(Container::view(shadow.name(), dtype, {}, base, offset))}}});
      return arm.region();
    };
    Draft fresh{out.span};
    const Container storage =
        fresh.temporary(shadow.name(), dtype, {floor_div(size, size_of(dtype)) + 1});
    fresh.clear(whole(storage));
    Region choice = take(storage, origin, fresh);
    for (const std::int64_t other : event.holders[k])
      choice = Region({Op(Branch{Expr::condition(equal(holder, other)),
                                 take(others[other], distance, {out.span}), choice},
                          out.span)});
    out.add(choice);
    others.push_back(found);
    rebind.moves.push_back({shadow, found});
  }
  out.add(rebind);
}

}  // namespace triode::gradients
