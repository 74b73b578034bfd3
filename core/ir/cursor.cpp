#include <triode/ir/cursor.hpp>

#include <deque>

#include <triode/analysis/aliases.hpp>
#include <triode/analysis/footprint.hpp>

namespace triode {

Facts facts_on_entry(const Program& program) {
  Facts facts;
  for (const Parameter& parameter : program.parameters)
    if (const auto* array = std::get_if<Container>(&parameter))
      for (const Sym& extent : array->shape())
        if (!facts.bounds_prove(extent >= 0)) facts = facts.with(extent >= 0);
  for (const Sym& requirement : program.requirements) facts = facts.with(requirement);
  return facts;
}

namespace {

struct Root {
  Program program;
  std::string function{};
  std::optional<Program> whole{};
  Licence licence = program.strict ? Licence::open_sums : Licence::any;
  std::optional<Aliases> aliases{};
};

Facts facts_inside(const Cursor& parent, int arm) {
  if (const auto* nest = parent->as<Nest>()) return parent.facts().with(nest->dims);
  if (const auto* branch = parent->as<Branch>())
    return parent.facts().with(implied_by(branch->condition, arm == 0));
  return parent.facts();
}

void append_siblings(const std::optional<Cursor>& first, std::vector<Cursor>& cursors) {
  for (int k = 0; first && k < std::ssize(first->region().ops()); ++k)
    cursors.push_back(first->sibling(k));
}

}  // namespace

struct Cursor::Level {
  std::shared_ptr<Root> root;
  std::optional<Cursor> parent;
  int arm;
  Region region;
  /// Before each operation, as far as anyone has asked. Growing it moves nothing.
  std::shared_ptr<std::deque<Facts>> facts{};
};

std::optional<Cursor> Cursor::first(const Program& program, const std::string& function) {
  const auto root = std::make_shared<Root>(
      function.empty() ? Root{program} : Root{as_program(program, function), function, program});
  if (root->program.body.empty()) return std::nullopt;
  return Cursor(std::make_shared<Level>(Level{root, std::nullopt, 0, root->program.body}), 0);
}

std::optional<Cursor> Cursor::first_child(int arm) const {
  const std::vector<Region> regions = (*this)->regions();
  if (arm >= std::ssize(regions) || regions[arm].empty()) return std::nullopt;
  return Cursor(std::make_shared<Level>(Level{level_->root, *this, arm, regions[arm]}), 0);
}

std::vector<Cursor> Cursor::roots(const Program& program) {
  std::vector<Cursor> cursors;
  append_siblings(first(program), cursors);
  return cursors;
}

std::vector<Cursor> Cursor::roots_with_functions(const Program& program) {
  std::vector<Cursor> cursors = roots(program);
  for (const Program& function : program.functions)
    append_siblings(first(program, function.name), cursors);
  return cursors;
}

std::vector<Cursor> Cursor::children() const {
  std::vector<Cursor> cursors;
  append_siblings(first_child(0), cursors);
  if ((*this)->as<Branch>()) append_siblings(first_child(1), cursors);
  return cursors;
}

const Op& Cursor::operator*() const { return region().ops().at(position_); }
const Program& Cursor::program() const { return level_->root->program; }
const std::string& Cursor::function() const { return level_->root->function; }
const Program& Cursor::whole_program() const {
  return level_->root->whole ? *level_->root->whole : program();
}
const Region& Cursor::region() const { return level_->region; }
int Cursor::arm() const { return level_->arm; }
std::optional<Cursor> Cursor::parent() const { return level_->parent; }

Cursor Cursor::within_owner_of(const Container& container) const {
  if (region().owns(container) || !level_->parent) return *this;
  return level_->parent->within_owner_of(container);
}

std::string Cursor::place() const {
  if (!level_->parent) return (function().empty() ? "" : function() + "()/") + (*this)->label();
  return level_->parent->place() + (arm() == 0 ? "/" : "/else/") + (*this)->label();
}

Licence Cursor::licence() const { return level_->root->licence; }

Cursor Cursor::under(Licence licence) const {
  if (licence == this->licence()) return *this;
  const std::optional<Cursor> outer = parent() ? parent()->under(licence) : parent();
  const auto root = outer ? outer->level_->root : std::make_shared<Root>(*level_->root);
  root->licence = licence;
  root->program.strict = licence != Licence::any;
  if (root->whole) root->whole->strict = root->program.strict;
  return {std::make_shared<Level>(Level{root, outer, arm(), region(), level_->facts}), position_};
}

const Facts& Cursor::facts() const {
  if (!level_->facts) {
    const Facts first = parent() ? facts_inside(*parent(), arm()) : facts_on_entry(program());
    level_->facts = std::make_shared<std::deque<Facts>>(1, first);
  }
  std::deque<Facts>& before = *level_->facts;
  while (std::ssize(before) <= position_)
    before.push_back(before.back().with(established_by(region().ops()[before.size() - 1])));
  return before[position_];
}

const Aliases& Cursor::aliases() const {
  Root& root = *level_->root;
  return root.aliases ? *root.aliases : root.aliases.emplace(root.program);
}

}  // namespace triode
