// Turns stretches of a file's text into spans, so that a token need only be a view of the text.

#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include <triode/support/diagnostic.hpp>

namespace triode::python::syntax {

class SourceMap {
 public:
  explicit SourceMap(std::shared_ptr<const SourceFile> file);

  std::string_view text() const { return file_->text; }

  /// `stretch` must be a view of text(). It is cut at the end of its first line.
  Span span(std::string_view stretch) const;

  template <class... Args>
  [[noreturn]] void error(std::string_view at, std::string_view pattern,
                          const Args&... args) const {
    fail(span(at), "syntax error: {}", format(pattern, args...));
  }

 private:
  std::shared_ptr<const SourceFile> file_;
  std::vector<std::string_view> lines_;  ///< Without their line breaks; never empty.
};

/// The length of the line break that starts `text`, or 0. Python takes LF, CRLF and CR.
inline std::size_t line_break(std::string_view text) {
  if (text.starts_with("\r\n")) return 2;
  return text.starts_with('\n') || text.starts_with('\r') ? 1 : 0;
}

}  // namespace triode::python::syntax
