// Indented source text.

#pragma once

#include <cctype>
#include <string>

#include <triode/support/diagnostic.hpp>

namespace triode::cfamily {

class Writer {
 public:
  template <class... Args>
  void line(std::string_view pattern, const Args&... args) {
    text_.append(2 * depth_, ' ').append(format(pattern, args...)).append("\n");
  }

  /// Says which line of which file the next lines come from, unless that has just been said.
  void locate(const Span& span) {
    if (!span) return;
    std::string file = span.file->name.substr(span.file->name.rfind('/') + 1);
    for (char& c : file)
      if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '.' && c != '-') c = '_';
    std::string origin = format("{}:{}", file, span.line);
    if (origin != origin_) line("// {}", origin_ = std::move(origin));
  }

  /// Writes the line and an opening brace.
  template <class... Args>
  void open(std::string_view pattern, const Args&... args) {
    line(pattern.empty() ? "{}{" : "{} {", format(pattern, args...));
    ++depth_;
  }

  void close(std::string_view after = "") {
    --depth_;
    line("}{}", after);
  }

  /// Closes one block and opens the next on the same line.
  void reopen(std::string_view between) {
    close(format(" {} {", between));
    ++depth_;
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::string origin_;
  std::size_t depth_ = 0;
};

}  // namespace triode::cfamily
