// Indented source text.

#pragma once

#include <string>

#include <triode/support/text.hpp>

namespace triode::cfamily {

class Writer {
 public:
  template <class... Args>
  void line(std::string_view pattern, const Args&... args) {
    text_.append(2 * depth_, ' ').append(format(pattern, args...)).append("\n");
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
  std::size_t depth_ = 0;
};

}  // namespace triode::cfamily
