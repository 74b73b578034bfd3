// Finding the operation that a place means, in a program whose source may have been edited.

#include <utility>

#include <triode/ir/labels.hpp>
#include <triode/pattern/pattern.hpp>

namespace triode {
namespace {

constexpr std::size_t most_suggestions = 5;

/// How well a label fits one part of a place, from best to worst.
enum Fit : std::uint8_t {
  same,
  /// Nothing else can be meant: the part has no tag, or a statement that stands once has a new
  /// neighbour.
  close,
  /// It may have been edited. That will do for a loop around an operation that is itself found.
  different,
  none
};

Fit fit(const Label& wanted, const Label& label) {
  if (!wanted.is_tagged()) {
    if (wanted.name != label.name) return none;
    if (!label.is_tagged()) return wanted.copy == label.copy ? same : none;
    return wanted.copy.empty() ? close : none;
  }
  if (wanted.copy != label.copy) return none;
  if (wanted.name != label.name || wanted.line != label.line) return different;
  if (wanted.neighbour == label.neighbour) return same;
  return wanted.repeated || label.repeated ? different : close;
}

struct Part {
  Label label;
  int arm;
};

std::vector<Part> parts_of(std::string_view place) {
  std::vector<Part> parts;
  for (int arm = 0;;) {
    const std::size_t end = place.find('/');
    if (place.starts_with("else/") && arm == 0 && !parts.empty()) {
      arm = 1;
    } else {
      parts.push_back({Label(place.substr(0, end)), std::exchange(arm, 0)});
    }
    if (end == place.npos) return parts;
    place.remove_prefix(end + 1);
  }
}

/// The operations that fit best: by their own labels first, and then by those around them.
class Search {
 public:
  Search(const Program& program, const std::string& place) : parts_(parts_of(place)) {
    std::string function = place.substr(0, place.find("()/"));
    if (function != place && program.function(function)) {
      parts_ = parts_of(std::string_view(place).substr(function.size() + 3));
    } else {
      function.clear();
    }
    const std::optional<Cursor> first = Cursor::first(program, function);
    descend(first, 0, 0);
    if (!found.empty() || !parts_.back().label.is_tagged()) return;
    worst_around_ = different;
    descend(first, 0, 0);
  }

  std::vector<Cursor> found;

 private:
  void descend(const std::optional<Cursor>& first, std::size_t depth, int misfit) {
    const bool last = depth + 1 == parts_.size();
    const Fit worst = last ? close : worst_around_;
    for (int k = 0; first && k < std::ssize(first->region().ops()); ++k) {
      const Fit own = fit(parts_[depth].label, Label(first->region().ops()[k].label()));
      if (own > worst) continue;
      if (!last) {
        descend(first->sibling(k).first_child(parts_[depth + 1].arm), depth + 1, misfit + own);
      } else if (const std::pair score(own, misfit); score <= best_) {
        if (std::exchange(best_, score) != score) found.clear();
        found.push_back(first->sibling(k));
      }
    }
  }

  std::vector<Part> parts_;
  Fit worst_around_ = close;
  std::pair<Fit, int> best_{none, 0};
};

[[noreturn]] void offer(Diagnostic problem, const std::vector<Cursor>& choices) {
  for (const Cursor& at : std::span(choices).first(std::min(choices.size(), most_suggestions)))
    problem.note(at->span(), "did you mean '{}'?", at.place());
  if (choices.size() > most_suggestions)
    problem.note({}, "'triode matches' lists {} more", choices.size() - most_suggestions);
  throw Error(problem);
}

/// The same statement somewhere else, or else whatever has the name, or else a similar name.
[[noreturn]] void refuse_missing(const Program& program, const std::string& place,
                                 const std::function<bool(const Cursor&)>& suits) {
  const Label wanted = parts_of(place).back().label;
  std::vector<Cursor> moved;
  std::vector<Cursor> namesakes;
  std::vector<Cursor> similar;
  walk(Cursor::roots_with_functions(program), [&](const Cursor& at) {
    if (suits && !suits(at)) return;
    const Label label(at->label());
    if (label.name == wanted.name) {
      (wanted.is_tagged() && label.line == wanted.line ? moved : namesakes).push_back(at);
    } else if (!suggestion(wanted.name, std::vector{std::string(label.name)}).empty()) {
      similar.push_back(at);
    }
  });
  const char* cause = !wanted.is_tagged() ? ""
                      : moved.empty()     ? ": its statement has been changed or removed"
                                          : ": its statement has been moved, repeated or removed";
  const std::vector<Cursor>& choices = !moved.empty()       ? moved
                                       : !namesakes.empty() ? namesakes
                                                            : similar;
  const char* hint = choices.empty() ? "; 'triode matches' lists the places" : "";
  offer({{}, format("there is nothing at '{}'{}{}", place, cause, hint)}, choices);
}

}  // namespace

Cursor find_place(const Program& program, const std::string& place,
                  const std::function<bool(const Cursor&)>& suits) {
  const std::vector<Cursor> found = Search(program, place).found;
  if (found.empty()) refuse_missing(program, place, suits);
  std::vector<Cursor> suitable = found;
  if (found.size() > 1 && suits) std::erase_if(suitable, std::not_fn(suits));
  if (suitable.size() == 1) return suitable.front();
  if (suitable.empty()) return found.front();
  offer({{}, format("'{}' is ambiguous: {} operations fit it", place, suitable.size())}, suitable);
}

}  // namespace triode
