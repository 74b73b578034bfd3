// The graph in the terms of its source: which lines a loop does the work of, and what to call it.

#pragma once

#include <triode/profile.hpp>

namespace triode::detail {

/// The estimated cost of one execution of an operation, in additions, for each line that has a
/// part in it. They are in the order of their files and numbers.
struct LineCosts {
  std::vector<std::pair<Span, double>> lines{};
  /// No trip count had to be guessed.
  bool is_known = true;

  double total() const;
};

LineCosts line_costs(const Op& op, const Program& program, const SymbolValues& values);

/// "helper.py:5-7, model.py:9". The file of `here` is left unnamed: "lines 5-7".
std::string describe_lines(const std::vector<Span>& lines, const Span& here = {});

/// Without its indentation. Empty if the text is not at hand.
std::string code_on(const Span& line);

/// "parallel loop", "reduction", "matmul"
std::string describe_kind(const Op& op);

/// Its loops and library calls, each on a line under the loop or the condition that it stands in.
std::string outline_of(const Program& program, const SymbolValues& values);

/// A parallel loop, a reduction or a call.
inline bool is_kernel(const Op& op) { return is_call(op) || is_unordered(op); }
inline bool is_loop(const Op& op) { return op.as<While>() || op.as(Nest::Kind::loop); }

/// Whether it sends to other ranks, or waits for them.
bool communicates(const Op& op);
/// Whether it copies to or from a device.
bool transfers(const Op& op);

}  // namespace triode::detail
