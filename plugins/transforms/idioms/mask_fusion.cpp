// Works under a mask instead of on the list of the positions that it selects.
//
//   call nonzero(m) -> (p); map (r in 0:n) { t[r] = A[p[r]] }; reduce (r in 0:n) { s += t[r] }
//   =>   map (i in I) { if m[i] { t[i] = A[i] } }; reduce (i in I) { if m[i] { s += t[i] } }
//
// The r-th point of the list is the r-th point of the mask that is set, so each nest visits the
// same points in the same order. It must use r only to look up its position, or its own element of
// a temporary, which takes the mask's shape. The nests can then fuse with what made the mask.

#include <triode/ir/nests.hpp>
#include <triode/plugin.hpp>

namespace {
using namespace triode;

class Unpacking {
 public:
  explicit Unpacking(const Cursor& call) : call_(call), mask_(call.get<Call>().inputs.front()) {
    for (const Window& output : call.get<Call>().outputs) {
      positions_.push_back(output.memlet.container);
      count_ = output.shape().front();
    }
    verdict = gather_users().and_then([&] { return convert(); });
  }

  Verdict verdict;
  /// By position in the region.
  std::map<int, Op> nests;
  std::map<Container, Container> widened;

 private:
  Verdict gather_users() {
    const Region& region = call_.region();
    std::vector<Container> pending = positions_;
    while (!pending.empty()) {
      const Container list = pending.back();
      pending.pop_back();
      if (!region.owns(list) || !is_private(list, call_) ||
          region.users(list).front() < call_.position())
        return refuse(call_->span(), "'{}' is needed as an array", list);
      for (const int k : region.users(list)) {
        if (k == call_.position() || nests.contains(k)) continue;
        const Op& user = region.ops()[k];
        const auto* nest = user.as<Nest>();
        if (!nest || nest->dims.front().begin != 0 || nest->dims.front().end != count_ ||
            nest->body.effects().exits > 0)
          return refuse(user.span(), "this does not go through all of '{}'", list);
        for (const Access& access : footprint(user))
          if (!access.element.index.empty() && access.element.index[0] == nest->dims[0].index &&
              widen(access.container()))
            pending.push_back(access.container());
        nests.emplace(k, user);
      }
    }
    return legal;
  }

  Verdict convert() {
    for (auto& [position, nest] : nests) {
      if (Verdict exact = cuts(call_.sibling(position)); exact.refused()) return exact;
      const std::optional<Op> masked = under_mask(nest);
      if (!masked) return refuse(nest.span(), "this needs to know how many points came before");
      nest = *masked;
    }
    return nests.empty() ? legal : inputs_unchanged(call_, nests.rbegin()->first + 1);
  }

  /// Whether it is a list that had not been seen.
  bool widen(const Container& list) {
    if (std::ranges::count(positions_, list) > 0 || widened.contains(list) ||
        list.shape().front() != count_)
      return false;
    Shape shape = mask_.shape();
    shape.insert(shape.end(), list.shape().begin() + 1, list.shape().end());
    widened.emplace(list, Container::temporary(list.name(), list.dtype(), shape));
    return true;
  }

  std::optional<Op> under_mask(const Op& user) const {
    const Nest& nest = *user.as<Nest>();
    const Symbol& r = nest.dims.front().index;
    const Window all = whole(Container::temporary("mask", DType::b8, mask_.shape()));
    std::vector<Dim> dims = all.dims;
    const Index& point = all.memlet.index;

    bool own = true;
    Remap remap;
    for (std::size_t axis = 0; axis < positions_.size(); ++axis)
      remap.set_loads(positions_[axis], [&, axis](const Index& index) {
        own = own && index.front() == r;
        return Expr(point[axis]);
      });
    for (const auto& [list, wide] : widened)
      remap.set(list, wide, [&](const Index& index) {
        own = own && index.front() == r;
        Index result = point;
        result.insert(result.end(), index.begin() + 1, index.end());
        return result;
      });
    Region body = remap(inside(user, 1));
    const auto remains = [&](const Container& list) { return body.effects().touches(list); };
    if (!own || body.effects().symbols.contains(r) || std::ranges::any_of(positions_, remains))
      return std::nullopt;

    body = Region({Op(Branch{Expr(mask_.at(point)), body}, user.span())});
    for (; nest.kind == Nest::Kind::loop && dims.size() > 1; dims.pop_back())
      body = Region({user.with(Nest{nest.kind, {dims.back()}, body, "", nest.order})});
    const bool loses_tree = nest.order == Nest::Order::pairwise;
    return user.with(
        Nest{nest.kind, dims, body, nest.schedule, loses_tree ? Nest::Order::open : nest.order});
  }

  const Cursor& call_;
  const Window& mask_;
  std::vector<Container> positions_;
  Sym count_;
};

struct MaskFusion {
  static constexpr auto name = "MaskFusion";
  static constexpr auto help = "Replaces the list of a mask's positions by tests of the mask";
  static constexpr Phase phase = Phase::inline_;

  struct Match {
    Cursor call;
  };
  static auto pattern() {
    return match::call(&Match::call, "nonzero").where([](const Op& op) {
      const Call& call = *op.as<Call>();
      const auto is_list = [](const Window& w) { return w.memlet.container.rank() == 1; };
      return call.inputs.size() == 1 && call.outputs.size() == call.inputs.front().dims.size() &&
             std::ranges::all_of(call.outputs, is_list);
    });
  }

  static Verdict check(const Match& m) { return Unpacking(m.call).verdict; }

  static void apply(const Match& m, Rewriter& rw) {
    const Unpacking unpacked(m.call);
    for (const auto& [position, nest] : unpacked.nests)
      rw.replace(m.call.sibling(position), {nest});
    std::vector<Container> locals;
    for (const auto& [list, wide] : unpacked.widened) locals.push_back(wide);
    rw.replace(m.call, {}, locals);
  }
};

TRIODE_PLUGIN(MaskFusion)

}  // namespace
