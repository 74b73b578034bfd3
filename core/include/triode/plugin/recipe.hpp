// Recipes: what was done to a program, as data that can be read, edited and replayed.
//
//   triode recipe 3
//   MapTiling(tile_sizes=[32, 32]) at for_t/B
//   MapFusion at for_t@k3f9a2/B@x81bc0 with A@07mq4e
//   matmul.pure(now=true) at C
//
// A place is the path of labels to the first operation of the pattern; see ir/labels.hpp. `with`
// names the pattern's other operations, and `match N` counts through the matches that are left.
// Without a place, a step goes to the first match that is legal.

#pragma once

#include <string>
#include <vector>

#include <triode/plugin/registry.hpp>
#include <triode/plugin/transformation.hpp>

namespace triode {

struct Step {
  std::string transformation;
  Arguments arguments{};
  std::string place{};
  int ordinal = 1;
  /// Their paths start in the region that holds the place.
  std::vector<std::string> partners{};
  Span origin{};  ///< Where a recipe file asks for it.
};

using Recipe = std::vector<Step>;

inline constexpr int recipe_version = 3;

std::string to_string(const Step& step);
/// All that follows "at".
std::string place_of(const Step& step);
std::string print(const Recipe& recipe);
Step parse_step(const std::string& text);
Recipe parse_recipe(const std::shared_ptr<const SourceFile>& source);

/// A place where a transformation's pattern fits.
struct Candidate {
  Step step;
  Span span;
  Verdict verdict;  ///< With the step's arguments.
  /// What a legal step gives up of a strict program's promises. Only a user may choose such a one.
  std::optional<Diagnostic> departure{};
};

/// Every match of `request`'s transformation, at its place if it has one, in order.
std::vector<Candidate> candidates(const Program& program, const Step& request,
                                  const Registry& registry);

/// The same for every transformation and expansion, with default parameters. One that fails is
/// reported in the log and left out.
std::vector<Candidate> candidates(const Program& program, const Registry& registry,
                                  int threads = 1);

/// Changes `program` and returns the step with its place filled in. If the step matches nothing
/// or is refused, throws Error with the reason and leaves `program` as it was. It is asked for by
/// name, so it may change the rounding of a strict program.
Step apply(Program& program, const Step& step, const Registry& registry);

/// Why a step that apply() has returned for this program goes beyond the licence, if it does.
std::optional<Diagnostic> departure(const Program& program, const Step& step, Licence licence,
                                    const Registry& registry);

/// What a step that apply() has returned for this program decides.
std::vector<Decision> decisions(const Program& program, const Step& step, const Registry& registry);

/// The same match under another licence.
Site under(Licence licence, Site site);

/// A transformation under its name. It is a stranger's code, so whatever it throws becomes an
/// Error that blames it, and so does a graph that it leaves invalid. The name of an expansion gives
/// the transformation that chooses it for a library node. The registry must outlive a rule.
class Rule {
 public:
  Rule(std::string name, const Registry& registry);

  /// Every transformation that loads, but for the aliases.
  static std::vector<Rule> all(const Registry& registry);
  static std::vector<Rule> expansions(const Registry& registry);

  const std::string& name() const { return name_; }
  const Transformation* operator->() const { return transformation_.get(); }

  std::vector<Site> matches_at(const Cursor& anchor) const;
  /// The step that leads to this match again.
  Step step_at(const Site& site, const Arguments& arguments) const;
  std::optional<Arguments> advise(const Site& site) const;
  Verdict check(const Site& site, const Arguments& arguments) const;
  /// As check(), for a step that is asked for by name.
  Candidate offer(const Site& site, const Arguments& arguments) const;
  /// Why a legal step goes beyond the licence, if it does.
  std::optional<Diagnostic> departure(const Site& site, const Arguments& arguments,
                                      Licence licence) const;
  /// The program after a rewrite that check() has passed.
  Program rewrite(const Site& site, const Arguments& arguments) const;

 private:
  std::string name_;
  std::shared_ptr<const Transformation> transformation_;
};

}  // namespace triode
