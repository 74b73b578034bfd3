// Labels that survive edits elsewhere in the source.
//
// A label is a name, perhaps a tag, and perhaps a number that tells copies apart: `u@k3f9a2#2`.
// The tag is a digest of text, never of positions. Its first four characters stand for the line
// that the operation comes from, and the last two for a neighbouring statement. A dot between them
// says that the program has that line more than once, so that the neighbour matters.

#pragma once

#include <string_view>

#include <triode/ir/cursor.hpp>

namespace triode {

struct Label {
  std::string_view name;
  std::string_view line{};
  std::string_view neighbour{};
  bool repeated = false;
  std::string_view copy{};

  /// It refers to `text`.
  explicit Label(std::string_view text);

  bool is_tagged() const { return !line.empty(); }
};

/// Tags every operation whose source text is at hand.
Program tag_labels(Program program);

/// With a label that tells tag_labels() which calls the operation was inlined through.
Op inlined(const Op& op, const std::vector<Remark>& callers);

/// An operation that a rewrite has made takes the tag of the one that it replaces.
Op inherit_tag(const Op& made, const Op& replaced);

/// The operation that a path of labels means. A tag may be left out where that is unambiguous
/// among the operations that `suits`. Throws Error, with suggestions, unless there is exactly one.
Cursor find_place(const Program& program, const std::string& place,
                  const std::function<bool(const Cursor&)>& suits = {});

}  // namespace triode
