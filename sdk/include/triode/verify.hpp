// Testing that a changed program still does what the original did.
//
//   const triode::Reference reference(compiler, before);
//   if (const auto difference = reference.compare(after))
//     std::puts(difference->why.render().c_str());
//
// Both run on the interpreter twice: in order, and with shuffled iterations, an audit for races and
// other contents in fresh memory. Whatever the original's two runs disagree on is unspecified, and
// is not compared. Agreement is evidence, not proof.

#pragma once

#include <triode/triode.hpp>

namespace triode {

namespace detail {
class Search;
}

struct Sampling {
  std::uint64_t seed = 1;
  /// Roughly the most operations that one run should take, unless the requirements need more.
  double work = 200'000;
  /// How many calls to draw from each range of small sizes.
  int draws = 4;
};

/// Seeded calls that meet the program's requirements, small ones first. Where it allows them, there
/// are sizes 0 and 1, free strides, and arguments that overlap. Elements are small. Floats use all
/// their bits in a strict program, and otherwise few, so that sums seldom round.
std::vector<NamedTensors> sample_inputs(const Program& program, const Sampling& sampling = {});

/// Copies that have the same strides and overlap in the same way.
NamedTensors copy_inputs(const NamedTensors& inputs);

/// One line for each input, with its strides if it is not dense, and what it overlaps.
std::string describe(const NamedTensors& inputs, std::int64_t most_elements = 64);

struct Difference {
  /// Names the first element that differs, or the exception, the race or the access out of bounds.
  Diagnostic why;
  NamedTensors inputs;
};

/// What a program does on some inputs: its results, its arguments afterwards, and what it raises.
/// What it prints is left out. The compiler must outlive it.
class Reference {
 public:
  /// On seeded inputs. Those on which the program goes out of bounds or does not end are dropped.
  Reference(const Compiler& compiler, const Program& program, const Sampling& sampling = {});
  /// On copies of the given inputs. Throws Error if the program cannot run on them. For inputs
  /// that are too large for the interpreter, name a backend to run it on as it stands.
  Reference(const Compiler& compiler, const Program& program, const NamedTensors& inputs,
            const std::string& backend = "");

  /// How many calls a comparison makes. With none, it shows nothing.
  std::size_t calls() const;

  /// The first sign that the program itself is not well defined: a race, an access out of bounds,
  /// or a result that depends on uninitialised memory.
  const std::optional<Difference>& flaw() const;

  /// Nothing if `changed` does the same. If the original is strict, that means the same bits, and
  /// after a raise the same type and the same arguments.
  /// With a backend's name, `changed` runs on that one instead of the interpreter.
  std::optional<Difference> compare(const Program& changed, const std::string& backend = "") const;

 private:
  friend class detail::Search;
  std::optional<Difference> compare(const detail::Trial& changed) const;

  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace triode
