// Transformations: a pattern, typed parameters, a legality check and a rewrite.
//
// A plugin writes a plain struct and registers it with TRIODE_PLUGIN:
//
//   name, help                      static constexpr strings
//   Match, pattern()                see pattern.hpp, or derive from Pass
//   Params, params                  optional: a struct with defaults, and a tuple of param()
//   check(match [, params])         a Verdict; it cannot edit. A step that changes rounding
//                                   declares so here; see analysis/strictness.hpp
//   apply(match [, params], rw)     it cannot refuse
//   phase                           optional: when the `auto` strategy tries it
//   advise(match)                   optional: whether it pays, as a bool or as optional<Params>
//   portable                        optional: whether it pays on a GPU; by default, if early
//   decisions(match [, params])     optional: what `explain` says of the step
//   alias_of                        optional: the transformation that it is another name for
//
// A Match that has a member `const Registry* registry` is given the registry there.

#pragma once

#include <map>
#include <optional>
#include <tuple>

#include <triode/ir/rewriter.hpp>
#include <triode/pattern/pattern.hpp>
#include <triode/plugin/extension.hpp>
#include <triode/plugin/phase.hpp>
#include <triode/support/verdict.hpp>

namespace triode {

/// Parameter values as a user writes them.
using Arguments = std::map<std::string, std::string>;

struct ParamInfo {
  std::string name;
  std::string type;
  std::string help;
  std::string default_value;
};

/// A choice that a step makes, in words for the user.
struct Decision {
  Span where;
  std::string text;  ///< With a `{}` for each figure.
  /// Integers, in the program's symbols.
  std::vector<Expr> figures{};
};

class Transformation : public Extension {
 public:
  static constexpr auto kind = "transformation";

  virtual const PatternGraph& pattern() const = 0;
  virtual std::vector<ParamInfo> parameters() const = 0;
  virtual Phase phase() const = 0;
  virtual bool is_portable() const { return phase() < Phase::schedule; }
  /// Empty unless it is another name for a transformation. Lists of matches and strategies then
  /// leave it out.
  virtual std::string_view alias_of() const = 0;

  /// Throws Error for an unknown parameter or a bad value. The next two take valid arguments.
  virtual void validate(const Arguments& arguments) const = 0;
  virtual Verdict check(const Site& site, const Arguments& arguments) const = 0;
  virtual void apply(const Site& site, const Arguments& arguments, Rewriter& rewriter) const = 0;

  /// The arguments with which it is expected to pay here. It may still be illegal.
  virtual std::optional<Arguments> advise(const Site& site) const = 0;
  /// Of a step that is legal.
  virtual std::vector<Decision> decisions(const Site&, const Arguments&) const { return {}; }
};

/// A base for a transformation of a whole program. Its step has the first operation as its place.
struct Pass {
  struct Match {
    Cursor first;

    const Program& program() const { return first.program(); }
  };
  static auto pattern() { return match::op(&Match::first).at_start(); }
};

/// A base for a transformation that is nothing but `Self::rules()`, an array of match::rule(). They
/// must keep every bit, or else Self needs a `check` that says otherwise.
template <class Self>
struct ExpressionRules {
  struct Match {
    Cursor op;
  };

  static auto pattern() {
    const auto has_a_match = [](const Expr& e) {
      return std::ranges::any_of(all(), [&](const auto& rule) { return rule.from.occurs_in(e); });
    };
    return match::op(&Match::op).where([=](const Op& op) {
      return std::ranges::any_of(op.expressions(), has_a_match);
    });
  }

  static Verdict check(const Match&) { return legal; }

  static void apply(const Match& m, Rewriter& rw) {
    rw.replace(m.op,
               {m.op->with_expressions([](const Expr& e) { return match::rewritten(e, all()); })});
  }

 private:
  static std::span<const match::ExpressionRule> all() {
    static const auto rules = Self::rules();
    return rules;
  }
};

template <class Params, class T>
struct Param {
  const char* name;
  T Params::*member;
  const char* help;
  std::int64_t least = INT64_MIN;

  /// For an integer, or each integer of a list.
  constexpr Param at_least(std::int64_t bound) const { return {name, member, help, bound}; }
};

/// T is bool, int or std::string, or a std::vector of one of the last two.
template <class Params, class T>
constexpr Param<Params, T> param(const char* name, T Params::*member, const char* help) {
  return {name, member, help};
}

namespace detail {

void read_param(const char* name, const std::string& text, std::int64_t least, bool& value);
void read_param(const char* name, const std::string& text, std::int64_t least, int& value);
void read_param(const char* name, const std::string& text, std::int64_t least, std::string& value);
void read_param(const char* name, const std::string& text, std::int64_t least,
                std::vector<int>& value);
void read_param(const char* name, const std::string& text, std::int64_t least,
                std::vector<std::string>& value);

/// The type's name and the value's text.
std::pair<std::string, std::string> show_param(bool value);
std::pair<std::string, std::string> show_param(int value);
std::pair<std::string, std::string> show_param(const std::string& value);
std::pair<std::string, std::string> show_param(const std::vector<int>& value);
std::pair<std::string, std::string> show_param(const std::vector<std::string>& value);

void refuse_unknown(const char* owner, const Arguments& given, const std::vector<ParamInfo>& known);

template <class T>
class TransformationAdapter final : public Transformation {
  static constexpr bool has_params = requires { T::params; };

 public:
  const PatternGraph& pattern() const override { return pattern_.graph(); }

  Phase phase() const override {
    if constexpr (requires { T::phase; }) return T::phase;
    return Phase::manual;
  }

  bool is_portable() const override {
    if constexpr (requires { T::portable; }) return T::portable;
    return Transformation::is_portable();
  }

  std::string_view alias_of() const override {
    if constexpr (requires { T::alias_of; }) return T::alias_of;
    return {};
  }

  std::vector<ParamInfo> parameters() const override {
    std::vector<ParamInfo> list;
    if constexpr (has_params) {
      each_param([&](const auto& p) {
        const auto [type, text] = show_param(typename T::Params{}.*p.member);
        list.push_back({p.name, type, p.help, text});
      });
    }
    return list;
  }

  void validate(const Arguments& arguments) const override {
    refuse_unknown(T::name, arguments, parameters());
    if constexpr (has_params) read(arguments);
  }

  Verdict check(const Site& site, const Arguments& arguments) const override {
    const auto match = bind(site);
    if (!match) return pattern().why_unbound(site);
    if (Verdict shape = pattern().check_shape(site); shape.refused()) return shape;
    if constexpr (has_params) {
      return T::check(*match, read(arguments));
    } else {
      return T::check(*match);
    }
  }

  void apply(const Site& site, const Arguments& arguments, Rewriter& rewriter) const override {
    if constexpr (has_params) {
      T::apply(bind(site).value(), read(arguments), rewriter);
    } else {
      T::apply(bind(site).value(), rewriter);
    }
  }

  std::optional<Arguments> advise(const Site& site) const override {
    Arguments arguments;
    if constexpr (requires(const typename T::Match& m) { T::advise(m); }) {
      const auto match = bind(site);
      if (!match) return std::nullopt;
      const auto advice = T::advise(*match);
      if (!advice) return std::nullopt;
      if constexpr (requires { *advice; })
        each_param([&](const auto& p) {
          if ((*advice).*p.member != typename T::Params{}.*p.member)
            arguments[p.name] = show_param((*advice).*p.member).second;
        });
    }
    return arguments;
  }

  std::vector<Decision> decisions(const Site& site, const Arguments& arguments) const override {
    if constexpr (!requires { T::decisions; }) {
      return {};
    } else if constexpr (has_params) {
      return T::decisions(bind(site).value(), read(arguments));
    } else {
      return T::decisions(bind(site).value());
    }
  }

 private:
  std::optional<typename T::Match> bind(const Site& site) const {
    std::optional<typename T::Match> match = pattern_.bind(site);
    if constexpr (requires { match->registry; })
      if (match) match->registry = registry;
    return match;
  }

  template <class Visit>
  static void each_param(Visit visit) {
    std::apply([&](const auto&... p) { (visit(p), ...); }, T::params);
  }

  static auto read(const Arguments& arguments) requires has_params {
    typename T::Params params;
    each_param([&](const auto& p) {
      if (const auto given = arguments.find(p.name); given != arguments.end())
        read_param(p.name, given->second, p.least, params.*p.member);
    });
    return params;
  }

  Pattern<typename T::Match> pattern_ = T::pattern();
};

template <class T>
requires requires { typename T::Match; }
struct Registered<T> {
  using type = TransformationAdapter<T>;
};

}  // namespace detail
}  // namespace triode

/// Registers another name for the transformation T.
#define TRIODE_ALIAS(Name, T)                            \
  struct Name##Alias : T {                               \
    static constexpr auto name = #Name;                  \
    static constexpr auto help = "Another name for " #T; \
    static constexpr auto alias_of = T::name;            \
  };                                                     \
  TRIODE_PLUGIN(Name##Alias)
