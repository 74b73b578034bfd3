// Printing. A pattern is text with fields in it, each a letter and an argument between braces:
//
//   {f:SPEC}  format() of the next operand, a number     {a} {A}  str() and repr() of an array
//   {s:SPEC}  the same of its str()                      {l} {L}  a vector as a list of Python's
//   {r:SPEC}  the same of its repr() as a NumPy scalar            numbers, or of NumPy's
//   {t:SPEC}  the same of the text up to {e}             {b:N}    the byte N, such as a brace
//   {!}       flushes

#include <atomic>
#include <cstdio>
#include <vector>

#include "notation.hpp"

namespace triode::runtime {
namespace {

std::atomic<const triode_printer*> host{nullptr};

void require_written(bool written) {
  if (!written) throw Failure{"OSError", "the output could not be written"};
}

void write(const std::string& text, bool flush) {
  if (const triode_printer* printer = host)
    return require_written(printer->write(text.data(), std::ssize(text), flush ? 1 : 0) != 0);
  require_written(std::fwrite(text.data(), 1, text.size(), stdout) == text.size() &&
                  (!flush || std::fflush(stdout) == 0));
}

std::string list_text(const triode_value& vector, bool numpy) {
  std::string text = "[";
  for (Int k = 0; k < stack_size(vector, 0); ++k) {
    const Element item = Element::of(vector, vector.rank == 1 ? k * vector.strides[0] : 0);
    text += (k > 0 ? ", " : "") + (numpy ? numpy_repr(item) : str(item));
  }
  return text + "]";
}

class Printer {
 public:
  explicit Printer(Operands operands) : operands_(operands) {}

  void print(std::string_view pattern) {
    for (std::size_t open = 0; (open = pattern.find('{')) != pattern.npos;) {
      const std::size_t close = pattern.find('}', open);
      require(close != pattern.npos && close > open + 1);
      text_ += pattern.substr(0, open);
      field(pattern[open + 1], close > open + 2 ? pattern.substr(open + 3, close - open - 3) : "");
      pattern.remove_prefix(close + 1);
    }
    write(text_.append(pattern), flush_);
  }

 private:
  static void require(bool sound) {
    if (!sound) throw Failure{"ValueError", "the pattern of 'print' does not fit its operands"};
  }

  const triode_value& next() {
    require(used_ < operands_.size());
    return operands_[used_++];
  }

  Element number() {
    const triode_value& operand = next();
    require(operand.rank == 0);
    return Element::of(operand);
  }

  /// The host knows the options that the user has set.
  void array(const triode_value& operand, bool repr) {
    const triode_printer* printer = host;
    if (printer == nullptr || printer->write_array == nullptr || !nested_.empty()) {
      text_ += array_text(operand, repr);
      return;
    }
    write(text_, false);
    text_.clear();
    require_written(printer->write_array(&operand, repr ? 1 : 0) != 0);
  }

  void end_nested() {
    require(!nested_.empty());
    const auto [start, specification] = nested_.back();
    nested_.pop_back();
    text_.replace(start, text_.npos, formatted(text_.substr(start), specification));
  }

  void field(char letter, std::string_view argument) {
    switch (letter) {
      case 'f': text_ += formatted(number(), argument); break;
      case 's': text_ += formatted(str(number()), argument); break;
      case 'r': text_ += formatted(numpy_repr(number()), argument); break;
      case 't': nested_.emplace_back(text_.size(), argument); break;
      case 'e': end_nested(); break;
      case 'a':
      case 'A': array(next(), letter == 'A'); break;
      case 'l':
      case 'L': text_ += list_text(next(), letter == 'L'); break;
      case 'b': text_ += static_cast<char>(std::stoi(std::string(argument))); break;
      case '!': flush_ = true; break;
      default: require(false);
    }
  }

  Operands operands_;
  std::size_t used_ = 0;
  std::string text_;
  /// Where each text that is still to be formatted starts, and how it is to be.
  std::vector<std::pair<std::size_t, std::string_view>> nested_;
  bool flush_ = false;
};

}  // namespace

void print(std::string_view pattern, Operands operands) { Printer(operands).print(pattern); }

TRIODE_ROUTINE(triode_print, print)

}  // namespace triode::runtime

void triode_set_printer(const triode_printer* printer) { triode::runtime::host = printer; }
