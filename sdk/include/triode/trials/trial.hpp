// Trials: running a program on copies of some inputs, and keeping all that a caller could observe.

#pragma once

#include <triode/verify.hpp>

namespace triode::detail {

struct Outcome {
  /// What the program raised or, with no exception's name, what the interpreter objected to.
  std::optional<Error> error{};
  /// How the results nest, and which of them lie in an argument or in one another.
  std::string structure{};
  /// The arguments and then the results, under names that suit a message.
  NamedTensors values{};
  /// Of the call alone.
  double seconds = 0;

  bool faulted() const { return error && error->exception().empty(); }
};

/// A program built for trials, outside the cache and without what it prints.
class Trial {
 public:
  /// What a While raises when it passes the limit.
  static constexpr auto endless = "TimeoutError";

  struct Options {
    std::string backend;
    bool audited = false;
    /// The most iterations of any one While; zero for no limit.
    std::int64_t limit = 0;
    bool portable = true;
  };

  Trial(const Compiler& compiler, const Program& program, const Options& options);

  Outcome operator()(const NamedTensors& inputs) const;

 private:
  Kernel kernel_;
};

}  // namespace triode::detail
