#include "lexer.hpp"

#include <algorithm>

#include "literals.hpp"
#include "unicode.hpp"

namespace triode::python::syntax {
namespace {

constexpr std::size_t max_brackets = 200;
constexpr std::size_t max_blocks = 100;

constexpr std::string_view reserved_words[] = {
    "False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
    "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
    "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
    "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield"};
static_assert(std::ranges::is_sorted(reserved_words));

/// Longest first, so that the first match is the right one.
constexpr std::string_view operators[] = {
    "**=", "//=", "<<=", ">>=", "...", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "->",
    ":=",  "+=",  "-=",  "*=",  "/=",  "%=", "@=", "&=", "|=", "^=", "+",  "-",  "*",  "/",
    "%",   "@",   "&",   "|",   "^",   "~",  "<",  ">",  "=",  "!",  ".",  ",",  ":",  ";"};

constexpr std::string_view openers = "([{", closers = ")]}";

bool is_digit(char c) { return '0' <= c && c <= '9'; }

/// Measured twice, because indentation must mean the same whatever the width of a tab.
struct Indent {
  std::size_t wide = 0;    ///< With tab stops every 8 columns.
  std::size_t narrow = 0;  ///< With a tab as one column.
};

class Lexer {
 public:
  Lexer(const SourceMap& map, std::vector<Token>& tokens)
      : map_(map), tokens_(tokens), rest_(map.text()) {}

  void run() {
    if (rest_.starts_with("\xef\xbb\xbf")) skip(3);
    while (const auto indent = next_line()) {
      change_indent(*indent);
      logical_line();
    }
    for (; indents_.size() > 1; indents_.pop_back()) emit(TokenKind::dedent, 0);
    emit(TokenKind::end, 0);
  }

 private:
  char peek(std::size_t k = 0) const { return k < rest_.size() ? rest_[k] : '\0'; }
  std::string_view ahead(std::size_t size) const { return rest_.substr(0, size); }
  void skip(std::size_t size) { rest_.remove_prefix(std::min(size, rest_.size())); }

  /// Moves past the next `size` bytes, which become a token.
  void emit(TokenKind kind, std::size_t size) {
    tokens_.push_back({kind, ahead(size)});
    skip(size);
  }

  // Lines and indentation.

  bool skip_line_break() {
    const std::size_t size = line_break(rest_);
    skip(size);
    return size != 0;
  }

  void skip_comment() {
    if (peek() == '#') skip(rest_.find_first_of("\r\n"));
  }

  void skip_continuation() {
    const std::string_view backslash = ahead(1);
    skip(1);
    const bool ends_line = skip_line_break();
    if (rest_.empty()) map_.error(backslash, "the file ends after a line continuation");
    if (!ends_line) map_.error(backslash, "a line continuation must be last on its line");
  }

  /// Stops at a token or at the end of the logical line.
  void skip_space() {
    do {
      skip(rest_.find_first_not_of(" \t\f"));
      while (peek() == '\\') {
        skip_continuation();
        skip(rest_.find_first_not_of(" \t\f"));
      }
      skip_comment();
    } while (!brackets_.empty() && skip_line_break());
  }

  Indent measure_indent() {
    Indent indent;
    while (true) {
      switch (peek()) {
        case ' ': indent = {indent.wide + 1, indent.narrow + 1}; break;
        case '\t': indent = {indent.wide / 8 * 8 + 8, indent.narrow + 1}; break;
        case '\f': indent = {}; break;
        case '\\':
          // As in CPython, a continuation in the first column leaves it to the next line.
          if (indent.wide != 0) return indent;
          skip_continuation();
          continue;
        default: return indent;
      }
      skip(1);
    }
  }

  /// Moves to the first token of the next line that has one.
  std::optional<Indent> next_line() {
    while (true) {
      const Indent indent = measure_indent();
      skip_space();
      if (rest_.empty()) return std::nullopt;
      if (!skip_line_break()) return indent;
    }
  }

  void change_indent(Indent indent) {
    // The first line sets the margin, so that the text may be indented as a whole.
    if (indents_.empty()) indents_.push_back(indent);
    if (indent.wide > indents_.back().wide) {
      check_tabs(indent.narrow > indents_.back().narrow);
      if (indents_.size() > max_blocks)
        map_.error(ahead(1), "blocks are nested more than {} deep", max_blocks);
      indents_.push_back(indent);
      return emit(TokenKind::indent, 0);
    }
    const auto level = std::ranges::find(indents_, indent.wide, &Indent::wide);
    if (level == indents_.end()) {
      map_.error(ahead(1), "inconsistent dedent: no enclosing block is indented this far");
    }
    check_tabs(indent.narrow == level->narrow);
    for (; indents_.back().wide != indent.wide; indents_.pop_back()) emit(TokenKind::dedent, 0);
  }

  void check_tabs(bool consistent) const {
    if (!consistent) map_.error(ahead(1), "inconsistent use of tabs and spaces in indentation");
  }

  void logical_line() {
    for (; !rest_.empty() && !skip_line_break(); skip_space()) token();
    if (!brackets_.empty()) unclosed_bracket();
    // Right after the last token, ahead of any comment: where a missing ':' belongs.
    const std::string_view last = tokens_.back().text;
    tokens_.push_back({TokenKind::newline, last.substr(last.size())});
  }

  // Tokens.

  void token() {
    if (const auto quoting = quoting_of(rest_)) {
      return quoting->formatted ? fstring(*quoting) : string(*quoting);
    }
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
      return emit(TokenKind::number, number_length(map_, rest_));
    }
    if (const std::string_view name = word(); !name.empty()) {
      const bool reserved = std::ranges::binary_search(reserved_words, name);
      return emit(reserved ? TokenKind::symbol : TokenKind::name, name.size());
    }
    if (openers.find(peek()) != openers.npos) return open_bracket();
    if (closers.find(peek()) != closers.npos) return close_bracket();
    for (const std::string_view symbol : operators) {
      if (symbol[0] == peek() && rest_.starts_with(symbol))
        return emit(TokenKind::symbol, symbol.size());
    }
    invalid_character();
  }

  std::string_view word() const {
    std::size_t size = 0;
    while (const auto next = first_character(rest_.substr(size))) {
      if (!is_name_character(next->code)) break;
      size += next->size;
    }
    return ahead(size);
  }

  [[noreturn]] void invalid_character() const {
    const auto next = first_character(rest_);
    if (!next) map_.error(ahead(1), "the text is not valid UTF-8");
    const std::string_view text = ahead(next->size);
    if (next->code < ' ' || (0x7f <= next->code && next->code <= 0xa0)) {
      map_.error(text, "invalid non-printing character {}", code_name(next->code));
    }
    map_.error(text, "invalid character '{}' ({})", text, code_name(next->code));
  }

  void open_bracket() {
    if (brackets_.size() == max_brackets) {
      map_.error(ahead(1), "brackets are nested more than {} deep", max_brackets);
    }
    brackets_.push_back(ahead(1));
    emit(TokenKind::symbol, 1);
  }

  void close_bracket() {
    if (brackets_.empty()) map_.error(ahead(1), "unmatched '{}'", peek());
    const std::string_view opener = brackets_.back();
    if (closers[openers.find(opener)] != peek()) {
      map_.error(ahead(1), "'{}' does not match the '{}' on line {}", peek(), opener,
                 map_.span(opener).line);
    }
    brackets_.pop_back();
    emit(TokenKind::symbol, 1);
  }

  [[noreturn]] void unclosed_bracket() const {
    map_.error(brackets_.back(), "'{}' was never closed", brackets_.back());
  }

  // Strings.

  /// Whether the text or the line ends at offset `k`, where the string cannot go on.
  bool cut_off(std::size_t k, const Quoting& quoting) const {
    return k >= rest_.size() || (quoting.quote.size() == 1 && line_break(rest_.substr(k)));
  }

  bool at_quote(std::size_t k, const Quoting& quoting) const {
    return rest_.substr(k).starts_with(quoting.quote);
  }

  /// The offset after the character at `k`. Even in a raw string a backslash hides the next one.
  std::size_t step(std::size_t k) const {
    if (peek(k) != '\\') return k + 1;
    return k + 1 + std::max<std::size_t>(line_break(rest_.substr(k + 1)), 1);
  }

  /// As step(), but a backslash hides no brace other than those of \N{name}.
  std::size_t fstring_step(std::size_t k, const Quoting& quoting) const {
    if (peek(k) == '\\' && (peek(k + 1) == '{' || peek(k + 1) == '}')) return k + 1;
    if (quoting.raw || rest_.substr(k, 3) != "\\N{") return step(k);
    const std::size_t end = std::min(rest_.find_first_of("}'\"\r\n", k), rest_.size());
    return end + (peek(end) == '}');
  }

  [[noreturn]] void unterminated(const Quoting& quoting) const {
    // In f"{x" the last quote was meant to end the f-string rather than to start a string.
    if (!fields_.empty() && fields_.back() == quoting.opener) unclosed_bracket();
    map_.error(quoting.opener, "unterminated {}{}",
               quoting.quote.size() == 3 ? "triple-quoted " : "",
               quoting.formatted ? "f-string" : "string");
  }

  void string(const Quoting& quoting) {
    for (std::size_t k = quoting.opener.size(); !cut_off(k, quoting); k = step(k)) {
      if (at_quote(k, quoting)) return emit(TokenKind::string, k + quoting.quote.size());
    }
    unterminated(quoting);
  }

  void fstring(const Quoting& quoting) {
    emit(TokenKind::fstring_start, quoting.opener.size());
    fstring_parts(quoting, /*in_format=*/false);
    if (peek() == '}') map_.error(ahead(1), "a single '}' in an f-string must be doubled");
    if (!at_quote(0, quoting)) unterminated(quoting);
    emit(TokenKind::fstring_end, quoting.quote.size());
  }

  void fstring_parts(const Quoting& quoting, bool in_format) {
    while (true) {
      if (const std::size_t size = text_length(quoting, in_format))
        emit(TokenKind::fstring_text, size);
      if (peek() != '{') return;
      field(quoting);
    }
  }

  /// Doubled braces are text, except in a format, where they open or close two things at once.
  std::size_t text_length(const Quoting& quoting, bool in_format) const {
    std::size_t k = 0;
    while (!cut_off(k, quoting) && !at_quote(k, quoting)) {
      const bool brace = peek(k) == '{' || peek(k) == '}';
      if (brace && (in_format || peek(k + 1) != peek(k))) break;
      k = brace ? k + 2 : fstring_step(k, quoting);
    }
    return k;
  }

  void field(const Quoting& quoting) {
    open_bracket();
    field_expression(quoting);
    if (peek() == ':') {
      emit(TokenKind::symbol, 1);
      fstring_parts(quoting, /*in_format=*/true);
      skip_space();
    }
    if (peek() != '}') unclosed_bracket();
    close_bracket();
  }

  /// Any ':' outside further brackets starts the format, even that of `:=` or of a lambda.
  void field_expression(const Quoting& quoting) {
    const std::size_t depth = brackets_.size();
    fields_.push_back(quoting.quote);
    for (skip_space(); !rest_.empty(); skip_space()) {
      if (brackets_.size() == depth && (peek() == ':' || peek() == '}')) break;
      token();
    }
    fields_.pop_back();
  }

  const SourceMap& map_;
  std::vector<Token>& tokens_;
  std::string_view rest_;
  std::vector<Indent> indents_;
  std::vector<std::string_view> brackets_;  ///< Those now open, outermost first.
  std::vector<std::string_view> fields_;    ///< For each open field, the quote of its f-string.
};

}  // namespace

Tokens tokenize(const SourceMap& map) {
  Tokens tokens;
  try {
    Lexer(map, tokens.list).run();
  } catch (const Error& error) {
    tokens.fault = error.diagnostic();
    tokens.list.push_back({TokenKind::fault, map.text().substr(map.text().size())});
  }
  return tokens;
}

}  // namespace triode::python::syntax
