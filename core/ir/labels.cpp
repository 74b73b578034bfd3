// Making tags.

#include <triode/ir/labels.hpp>

#include <set>

namespace triode {
namespace {

constexpr std::size_t line_digits = 4;
constexpr std::size_t neighbour_digits = 2;

/// FNV-1a, with a final mix. Saved recipes depend on it, so it must not change.
std::string digest(std::string_view text, std::size_t digits) {
  constexpr std::string_view alphabet = "0123456789abcdefghjkmnpqrstvwxyz";
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
  std::string result;
  for (; result.size() < digits; hash <<= 5) result += alphabet[hash >> 59];
  return result;
}

std::string without_blanks(std::string_view text) {
  std::string kept(text);
  std::erase_if(kept, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
  return kept;
}

/// Finds lines without reading a file from its start each time.
class Lines {
 public:
  std::string_view of(const Span& span) {
    if (!span) return {};
    auto [entry, added] = lines_.try_emplace(span.file);
    for (std::string_view rest = span.file->text; added && !rest.empty();) {
      entry->second.push_back(rest.substr(0, rest.find('\n')));
      rest.remove_prefix(std::min(entry->second.back().size() + 1, rest.size()));
    }
    const std::size_t number = span.line - span.file->first_line;
    return number < entry->second.size() ? entry->second[number] : std::string_view();
  }

  /// The line without its comment and its layout.
  std::string code(const Span& span) {
    return without_blanks(of(span).substr(0, of(span).find('#')));
  }

  /// That, and where in it the span starts.
  std::string part(const Span& span) {
    return format("{}\n{}", code(span), without_blanks(of(span).substr(0, span.column - 1)).size());
  }

  void forget_closed_files() {
    std::erase_if(lines_, [](const auto& entry) { return entry.first.expired(); });
  }

 private:
  std::map<std::weak_ptr<const SourceFile>, std::vector<std::string_view>, std::owner_less<>>
      lines_;
};

/// What may stand in a place, which spaces end and which gives meaning to other punctuation.
std::string plain_name(std::string_view name) {
  std::string plain(name);
  for (char& c : plain)
    if (const auto byte = static_cast<unsigned char>(c);
        byte < 0x80 && !std::isalnum(byte) && c != '.')
      c = '_';
  return plain;
}

class Tagger {
 public:
  Region operator()(const Region& region) {
    collect(region);
    number_within_statements();
    find_neighbours();
    make_tags();
    return relabel(region);
  }

 private:
  /// One for each operation, in the order of the text form.
  struct Entry {
    std::string name;
    /// The line's code, with that of the calls around it. Empty if it is not at hand.
    std::string statement;
    /// Tells one statement from another that reads the same.
    std::string position;
    std::string identity;
    std::size_t end = 0;  ///< Past the entries inside it.
    std::string neighbour{};
    std::string label{};
  };

  void collect(const Region& region) {
    for (const Op& op : region.ops()) {
      const std::string& label = op.label();
      const Span& span = op.span();
      // What inlined() added: "@!text:position".
      const std::size_t mark = std::min(label.find("@!"), label.size());
      const std::string calls = label.substr(mark, label.find('#', mark) - mark);
      const std::string called = calls.substr(0, calls.find(':'));
      const std::string name = plain_name(Label(label).name);
      const std::size_t own = entries_.size();
      entries_.push_back({name, lines_.of(span).empty() ? "" : lines_.code(span) + called,
                          format("{} {}", span.line, calls),
                          format("{} {} {}", name, lines_.part(span), called)});
      for (const Region& inner : op.regions()) collect(inner);
      entries_[own].end = entries_.size();
    }
  }

  /// One statement may make several operations that look alike. Their count is part of what each
  /// is, so that none takes another's tag when the statement is compiled differently.
  void number_within_statements() {
    std::map<std::string, std::vector<Entry*>> alike;
    for (Entry& entry : entries_) alike[entry.identity + entry.position].push_back(&entry);
    for (const auto& [key, group] : alike)
      for (std::size_t k = 0; k < group.size(); ++k)
        group[k]->identity += format(" {}/{}", k, group.size());
  }

  /// For a loop or a branch, the last other statement inside it; otherwise the next one.
  void find_neighbours() {
    std::string following;
    for (std::size_t k = entries_.size(); k-- > 0;) {
      Entry& entry = entries_[k];
      if (k + 1 < entries_.size() && entries_[k + 1].statement != entry.statement)
        following = entries_[k + 1].statement;
      std::size_t last = entry.end - 1;
      while (last > k && entries_[last].statement == entry.statement) --last;
      entry.neighbour = last > k ? entries_[last].statement : following;
    }
  }

  void make_tags() {
    std::map<std::string, std::map<std::string, std::vector<Entry*>>> groups;
    for (Entry& entry : entries_)
      groups[format("{}@{}", entry.name, digest(entry.identity, line_digits))][entry.neighbour]
          .push_back(&entry);
    for (const auto& [stem, by_neighbour] : groups) {
      std::set<std::string> taken;
      for (const auto& [neighbour, group] : by_neighbour) {
        const bool repeated = by_neighbour.size() > 1 || group.size() > 1;
        // Where even the neighbours read the same, only order is left, and it holds only for as
        // long as their number does.
        for (std::size_t k = 0; k < group.size(); ++k) {
          const std::string key = format("{} {}/{}", neighbour, k, group.size());
          std::size_t digits = neighbour_digits;
          while (!taken.insert(digest(key, digits)).second) ++digits;
          group[k]->label = format("{}{}{}", stem, repeated ? "." : "", digest(key, digits));
        }
      }
    }
  }

  Region relabel(const Region& region) {
    std::vector<Op> ops;
    for (const Op& op : region.ops()) {
      const Entry& entry = entries_[next_++];
      std::vector<Region> regions = op.regions();
      for (Region& inner : regions) inner = relabel(inner);
      const std::string kept = op.label().substr(0, op.label().find("@!"));
      ops.push_back(op.with_regions(std::move(regions))
                        .with_label(entry.statement.empty() ? kept : entry.label));
    }
    return Region(std::move(ops), region.locals());
  }

  Lines lines_;
  std::vector<Entry> entries_;
  std::size_t next_ = 0;
};

}  // namespace

Label::Label(std::string_view text) {
  const std::size_t number = std::min(text.find('#'), text.size());
  const std::size_t at = std::min(text.find('@'), number);
  name = text.substr(0, at);
  copy = text.substr(number);
  if (at == number) return;
  const std::string_view tag = text.substr(at + 1, number - at - 1);
  line = tag.substr(0, line_digits);
  neighbour = tag.substr(line.size());
  repeated = neighbour.starts_with('.');
  if (repeated) neighbour.remove_prefix(1);
}

Program tag_labels(Program program) {
  program.body = Tagger()(program.body);
  for (Program& function : program.functions) function.body = Tagger()(function.body);
  return program;
}

Op inlined(const Op& op, const std::vector<Remark>& callers) {
  const std::string name(Label(op.label()).name);
  if (callers.empty()) return name == op.label() ? op : op.with_label(name);
  constexpr std::size_t digits = 12;
  thread_local Lines lines;
  lines.forget_closed_files();
  std::string text;
  std::string position;
  for (const Remark& call : callers) {
    text += lines.part(call.where);
    position += format("{} ", call.where.line);
  }
  return op.with_label(format("{}@!{}:{}", name, digest(text, digits), digest(position, digits)));
}

Op inherit_tag(const Op& made, const Op& replaced) {
  const Label old(replaced.label());
  const Label own(made.label());
  if (own.is_tagged() || !old.is_tagged()) return made;
  return made.with_label(
      format("{}@{}{}{}", plain_name(own.name), old.line, old.repeated ? "." : "", old.neighbour));
}

}  // namespace triode
