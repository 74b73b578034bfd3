#include <unordered_map>
#include <unordered_set>

#include <triode/ir/op.hpp>

#include "effects.hpp"

namespace triode {
namespace {

bool has_repeated_label(const std::vector<Op>& ops) {
  std::vector<std::size_t> hashes;
  hashes.reserve(ops.size());
  for (const Op& op : ops) hashes.push_back(std::hash<std::string>()(op.label()));
  std::ranges::sort(hashes);
  return std::ranges::adjacent_find(hashes) != hashes.end();
}

/// The second operation labelled "u" becomes "u#2". Earlier ones keep their labels.
void make_labels_distinct(std::vector<Op>& ops) {
  if (ops.size() < 2 || !has_repeated_label(ops)) return;
  std::unordered_set<std::string> taken;
  std::vector<Op*> clashes;
  for (Op& op : ops)
    if (!taken.insert(op.label()).second) clashes.push_back(&op);
  std::unordered_map<std::string, int> last_ordinal;
  for (Op* op : clashes) {
    const std::string stem = op->label().substr(0, op->label().find('#'));
    int& ordinal = last_ordinal.try_emplace(stem, 1).first->second;
    while (!taken.insert(format("{}#{}", stem, ++ordinal)).second) {
    }
    *op = op->with_label(format("{}#{}", stem, ordinal));
  }
}

int view_depth(const Container& c) { return c.base() ? 1 + view_depth(*c.base()) : 0; }

/// Which operations touch each container. Every rewrite builds one for each region around it, so
/// it is two flat arrays, ordered by container and then by position.
class Users {
 public:
  Users() = default;

  explicit Users(const std::vector<Op>& ops) {
    std::vector<std::pair<std::uint64_t, int>> uses;
    uses.reserve(4 * ops.size());
    for (int position = 0; position < std::ssize(ops); ++position) {
      const Effects& effects = ops[position].effects();
      for (const Container& written : effects.writes) uses.emplace_back(written.id(), position);
      for (const Container& read : effects.reads)
        if (!effects.writes.contains(read)) uses.emplace_back(read.id(), position);
    }
    std::ranges::sort(uses);
    containers_.reserve(uses.size());
    positions_.reserve(uses.size());
    for (const auto& [container, position] : uses) {
      containers_.push_back(container);
      positions_.push_back(position);
    }
  }

  std::span<const int> of(const Container& container) const {
    const auto [begin, end] =
        std::equal_range(containers_.begin(), containers_.end(), container.id());
    return std::span(positions_).subspan(begin - containers_.begin(), end - begin);
  }

 private:
  std::vector<std::uint64_t> containers_;
  std::vector<int> positions_;
};

/// Those that are used, by first use, and a base before its views.
std::vector<Container> in_order_of_use(std::vector<Container> locals, const Users& users) {
  std::vector<std::tuple<int, int, std::size_t>> order;
  order.reserve(locals.size());
  for (std::size_t k = 0; k < locals.size(); ++k)
    if (const std::span<const int> found = users.of(locals[k]); !found.empty())
      order.emplace_back(found.front(), view_depth(locals[k]), k);
  std::ranges::sort(order);
  std::vector<Container> result;
  result.reserve(order.size());
  for (const auto& entry : order) result.push_back(std::move(locals[std::get<2>(entry)]));
  return result;
}

}  // namespace

struct Region::Data {
  std::vector<Op> ops;
  std::vector<Container> locals;
  Users users;
  Effects effects;
};

Region::Region() {
  static const auto nothing = std::make_shared<const Data>();
  data_ = nothing;
}

Region::Region(std::vector<Op> ops, std::vector<Container> locals) {
  const auto data = std::make_shared<Data>();
  make_labels_distinct(ops);
  data->users = Users(ops);
  data->locals = in_order_of_use(std::move(locals), data->users);
  data->effects = detail::derive_effects(ops, data->locals);
  data->ops = std::move(ops);
  data_ = data;
}

Region concatenate(const Region& first, const Region& second) {
  std::vector<Op> ops = first.ops();
  std::vector<Container> locals = first.locals();
  ops.insert(ops.end(), second.ops().begin(), second.ops().end());
  locals.insert(locals.end(), second.locals().begin(), second.locals().end());
  return Region(std::move(ops), std::move(locals));
}

const std::vector<Op>& Region::ops() const { return data_->ops; }
const std::vector<Container>& Region::locals() const { return data_->locals; }
const Effects& Region::effects() const { return data_->effects; }
bool Region::empty() const { return ops().empty(); }
std::span<const int> Region::users(const Container& c) const { return data_->users.of(c); }

Region Region::with_ops(std::vector<Op> ops) const { return Region(std::move(ops), locals()); }

Region Region::with_each_op(const std::function<Op(const Op&)>& change) const {
  std::vector<Op> changed = ops();
  for (Op& op : changed) op = change(op);
  return with_ops(std::move(changed));
}

Region Region::without(int position) const {
  std::vector<Op> rest = ops();
  rest.erase(rest.begin() + position);
  return with_ops(std::move(rest));
}

Region Region::transform(const std::function<Op(const Op&)>& change) const {
  return with_each_op([&](const Op& op) {
    return change(
        op.with_each_region([&](const Region& inner) { return inner.transform(change); }));
  });
}

bool Region::owns(const Container& container) const {
  return !effects().touches(container) && !users(container).empty();
}

bool Region::exposes(const Container& container) const {
  return std::ranges::any_of(users(container), [&](int position) {
    return ops()[position].effects().exposed.contains(container);
  });
}

}  // namespace triode
