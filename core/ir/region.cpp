#include <unordered_map>
#include <unordered_set>

#include <triode/ir/op.hpp>

#include "effects.hpp"

namespace triode {
namespace {

/// The second operation labelled "u" becomes "u#2". Earlier ones keep their labels.
void make_labels_distinct(std::vector<Op>& ops) {
  if (ops.size() < 2) return;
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
    *op = Op(op->what(), op->span(), format("{}#{}", stem, ordinal));
  }
}

int view_depth(const Container& c) { return c.base() ? 1 + view_depth(*c.base()) : 0; }

}  // namespace

struct Region::Data {
  std::vector<Op> ops;
  std::vector<Container> locals;
  std::map<Container, std::vector<int>> users;
  Effects effects;
};

Region::Region() {
  static const auto nothing = std::make_shared<const Data>();
  data_ = nothing;
}

Region::Region(std::vector<Op> ops, std::vector<Container> locals) {
  const auto data = std::make_shared<Data>();
  make_labels_distinct(ops);
  for (int position = 0; position < std::ssize(ops); ++position) {
    const Effects& effects = ops[position].effects();
    for (const Container& written : effects.writes) data->users[written].push_back(position);
    for (const Container& read : effects.reads)
      if (!effects.writes.contains(read)) data->users[read].push_back(position);
  }
  std::erase_if(locals, [&](const Container& local) { return !data->users.contains(local); });
  std::ranges::stable_sort(locals, {}, [&](const Container& local) {
    return std::pair(data->users.at(local).front(), view_depth(local));
  });
  data->effects = detail::derive_effects(ops, locals);
  data->ops = std::move(ops);
  data->locals = std::move(locals);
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

bool Region::owns(const Container& container) const {
  return !users(container).empty() && !effects().touches(container);
}

std::span<const int> Region::users(const Container& container) const {
  const auto found = data_->users.find(container);
  return found == data_->users.end() ? std::span<const int>() : found->second;
}

}  // namespace triode
