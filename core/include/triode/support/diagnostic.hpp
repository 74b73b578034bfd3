// Diagnostics: what went wrong, where, in the user's own names.

#pragma once

#include <exception>
#include <memory>
#include <string>
#include <vector>

#include <triode/support/text.hpp>

namespace triode {

struct SourceFile {
  std::string name;
  std::string text;    ///< Empty when only the name is known.
  int first_line = 1;  ///< The line of the named file at which `text` starts.
};

/// A stretch of one line. Lines and columns count from 1, columns and lengths in bytes.
struct Span {
  std::shared_ptr<const SourceFile> file;
  int line = 0;
  int column = 0;
  int length = 0;

  explicit operator bool() const { return file != nullptr; }
};

/// "file:line:column"
std::string to_string(const Span& span);

struct Remark {
  Span where;
  std::string message;
};

struct Diagnostic {
  Span where;
  std::string message;
  std::vector<Remark> notes{};

  template <class... Args>
  Diagnostic& note(Span at, std::string_view pattern, const Args&... args) {
    notes.push_back({std::move(at), format(pattern, args...)});
    return *this;
  }

  /// In a compiler's layout, with the source line and a caret under each located part.
  std::string render(std::string_view severity = "error") const;
};

/// Every failure that a user can cause.
class Error : public std::exception {
 public:
  /// Triode refuses the program, an input or a request.
  explicit Error(Diagnostic diagnostic) : Error("", std::move(diagnostic)) {}
  /// The program raised `exception`, a Python built-in such as "IndexError".
  Error(std::string exception, Diagnostic diagnostic);

  /// Empty for a refusal.
  const std::string& exception() const { return exception_; }
  const Diagnostic& diagnostic() const { return diagnostic_; }
  const char* what() const noexcept override { return rendered_.c_str(); }

 private:
  std::string exception_;
  Diagnostic diagnostic_;
  std::string rendered_;
};

template <class... Args>
[[noreturn]] void fail(const Span& where, std::string_view pattern, const Args&... args) {
  throw Error({where, format(pattern, args...)});
}

template <class... Args>
[[noreturn]] void fail(std::string_view pattern, const Args&... args) {
  fail(Span{}, pattern, args...);
}

}  // namespace triode
