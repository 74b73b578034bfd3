#include <triode/ir/rewriter.hpp>

#include <utility>

#include <triode/ir/labels.hpp>

namespace triode {

Rewriter::Path Rewriter::record(const Cursor& at) {
  Path path = at.parent() ? record(*at.parent()) : Path{};
  path.push_back(at.arm());
  touched_.insert(path);
  path.push_back(at.position());
  touched_.insert(path);
  return path;
}

void Rewriter::replace(const Cursor& at, std::vector<Op> ops,
                       const std::vector<Container>& locals) {
  Path path = record(at);
  for (Op& op : ops) op = inherit_tag(op, *at);
  if (!replaced_.emplace(path, std::move(ops)).second)
    fail(at->span(), "a rewrite replaced '{}' twice", at.place());
  path.pop_back();
  declared_[path].insert(declared_[path].end(), locals.begin(), locals.end());
}

void Rewriter::replace_each(const std::vector<Cursor>& all,
                            const std::function<Op(const Op&)>& change,
                            std::vector<Container> locals) {
  for (const Cursor& at : all) replace(at, {change(*at)}, std::exchange(locals, {}));
}

void Rewriter::replace_region(const Cursor& at, Region region) {
  Path path = record(at);
  path.pop_back();
  regions_.insert_or_assign(path, std::move(region));
}

Op Rewriter::rebuild(const Op& op, Path& path) const {
  std::vector<Region> regions = op.regions();
  path.push_back(0);
  for (Region& inner : regions) {
    inner = rebuild(inner, path);
    ++path.back();
  }
  path.pop_back();
  return op.with_regions(std::move(regions));
}

Region Rewriter::rebuild(const Region& region, Path& path) const {
  if (!touched_.contains(path)) return region;
  if (const auto whole = regions_.find(path); whole != regions_.end()) return whole->second;

  std::vector<Op> ops;
  ops.reserve(region.ops().size());
  auto kept = region.ops().begin();
  const std::size_t depth = path.size();
  // The paths that go on from this one follow it, in the order of their positions.
  for (auto below = std::ranges::upper_bound(touched_, path);
       below != touched_.end() && below->size() > depth &&
       std::equal(path.begin(), path.end(), below->begin());
       ++below) {
    if (below->size() > depth + 1) continue;
    const auto touched = region.ops().begin() + below->back();
    ops.insert(ops.end(), kept, touched);
    kept = touched + 1;
    path.push_back(below->back());
    if (const auto edit = replaced_.find(path); edit != replaced_.end()) {
      ops.insert(ops.end(), edit->second.begin(), edit->second.end());
    } else {
      ops.push_back(rebuild(*touched, path));
    }
    path.pop_back();
  }
  ops.insert(ops.end(), kept, region.ops().end());

  std::vector<Container> locals = region.locals();
  if (const auto more = declared_.find(path); more != declared_.end())
    locals.insert(locals.end(), more->second.begin(), more->second.end());
  return Region(std::move(ops), std::move(locals));
}

Program Rewriter::commit() const {
  Program result = program_;
  result.parameters.insert(result.parameters.end(), added_.begin(), added_.end());
  Path path{0};
  result.body = rebuild(program_.body, path);
  if (!functions_.empty()) {
    result.functions.insert(result.functions.end(), functions_.begin(), functions_.end());
    result = link(std::move(result));
  }
  verify(result, program_);
  return result;
}

}  // namespace triode
