#include "wording.hpp"

#include <array>
#include <cctype>

#include "lines.hpp"

namespace triode::detail {
namespace {

struct Wording {
  Phase phase;
  const char* gain;
  const char* loss;
};

constexpr std::array wordings{
    Wording{Phase::regroup, "may add its sums in another order", "keeps the order of its sums"},
    Wording{Phase::inline_, "needs fewer temporary arrays", "keeps a temporary array"},
    Wording{Phase::parallelise, "can run in parallel", "stays sequential"},
    Wording{Phase::recognise, "is restructured", "is computed as written"},
    Wording{Phase::fuse, "shares one pass over memory with other work",
            "needs its own pass over memory"},
    Wording{Phase::distribute, "is divided among the ranks", "is not divided among the ranks"},
    Wording{Phase::schedule, "is rearranged for caches and threads",
            "is not rearranged for caches and threads"},
    Wording{Phase::finish, "has its inner loops tuned", "keeps its inner loops"},
    Wording{Phase::offload, "is shaped for the GPU", "is not shaped for the GPU"}};

Wording wording_for(const Phase& phase) {
  const auto* found = std::ranges::find(wordings, phase, &Wording::phase);
  return found != wordings.end() ? *found : Wording{phase, "is transformed", "is left as it is"};
}

bool is_in_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

bool has_word(const std::string& code, const std::string& word) {
  for (std::size_t at = 0; (at = code.find(word, at)) != std::string::npos; ++at)
    if ((at == 0 || !is_in_name(code[at - 1])) && !is_in_name(code[at + word.size()])) return true;
  return false;
}

/// One of the two that a conflict names, as in "write to 'u_2[i + 1]'".
struct Touch {
  Span where;
  bool writes;
  std::string name;

  Touch(Span line, std::string_view text) : where(std::move(line)), writes(text.starts_with("w")) {
    text.remove_prefix(text.find('\'') + 1);
    name = text.substr(0, text.find_first_of("['"));
  }
};

/// The graph's arrays are named after variables, with suffixes that tell them apart.
std::string variable_of(const Touch& touch) {
  const std::string& file = touch.where.file->text;
  for (std::string name = touch.name; !name.empty();) {
    if (file.empty() || has_word(file, name)) return format("'{}'", name);
    const std::size_t cut = name.rfind('_');
    name.resize(cut == std::string::npos ? 0 : cut);
  }
  return "a temporary array";
}

/// Nothing unless the reason is that two accesses may meet.
std::optional<std::string> conflict_in(const Diagnostic& reason, const Span& subject) {
  constexpr std::string_view first = "the ";
  constexpr std::string_view between = " may meet the ";
  const std::string_view message = reason.message;
  const std::size_t middle = message.find(between);
  if (!message.starts_with(first) || middle == std::string::npos || reason.notes.empty() ||
      !reason.where || !reason.notes.front().where)
    return std::nullopt;
  Touch write(reason.where, message.substr(first.size()));
  Touch other(reason.notes.front().where, message.substr(middle + between.size()));
  if (!write.writes) std::swap(write, other);
  const std::string same =
      variable_of(write) == variable_of(other) ? "" : " as " + variable_of(other);
  const std::string writer = describe_lines({write.where}, subject);
  const std::string line = describe_lines({other.where}, subject);
  return format("{} writes elements of {} that {} may {}{}", writer, variable_of(write),
                line == writer ? "another iteration" : line, other.writes ? "write too" : "read",
                same);
}

/// Nothing for the line that is being discussed.
std::string whereabouts(const Span& span, const Span& subject) {
  const bool is_here =
      subject && span && span.file->name == subject.file->name && span.line == subject.line;
  return !span || is_here ? "" : describe_lines({span}, subject) + ": ";
}

}  // namespace

std::string gain_from(const Phase& phase) { return wording_for(phase).gain; }
std::string loss_from(const Phase& phase) { return wording_for(phase).loss; }

std::string obstacle_in(const Diagnostic& reason, const Span& subject, bool exact) {
  if (const auto conflict = exact ? std::nullopt : conflict_in(reason, subject)) return *conflict;
  std::string text = whereabouts(reason.where, subject) + reason.message;
  for (const Remark& note : reason.notes)
    if (note.where.line != reason.where.line || !note.message.ends_with(" is here"))
      text += format("\n      {}{}", note.where ? describe_lines({note.where}, subject) + ": " : "",
                     note.message);
  return exact ? text : with_shapes(text);
}

std::string with_shapes(const std::string& formula) {
  std::string text = formula;
  for (std::size_t at = 0; (at = text.find(".n", at)) != std::string::npos; ++at) {
    const std::size_t end = std::min(text.find_first_not_of("0123456789", at + 2), text.size());
    if (end > at + 2 && !is_in_name(text[end]))
      text.replace(at, end - at, format(".shape[{}]", text.substr(at + 2, end - at - 2)));
  }
  return text;
}

}  // namespace triode::detail
