// Backends turn a program, with its library nodes expanded, into something that runs.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <triode/ir/program.hpp>
#include <triode/ir/tensor.hpp>
#include <triode/plugin/extension.hpp>
#include <triode/support/settings.hpp>

namespace triode {

/// The value of one parameter, borrowed for a call. For a symbol, `data` points to an int64.
struct Argument {
  void* data = nullptr;
  const std::int64_t* shape = nullptr;
  const std::int64_t* strides = nullptr;  ///< In elements.
};

/// One item of what a program returned, in the prefix order of Return.
struct Result {
  ResultKind kind = ResultKind::none;
  int length = 0;
  /// A scalar has rank 0. An array without an owner lies in an argument.
  Tensor value{};
};

class Executable {
 public:
  Executable() = default;
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  virtual ~Executable() = default;

  /// Takes one argument for each parameter, of the right type and rank. Returns false, having
  /// done nothing, if a layout or a requirement is not met. Throws Error if the program raises.
  /// Any number of threads may call it at once.
  virtual bool run(std::span<const Argument> arguments, std::vector<Result>& results) const = 0;
};

/// What a backend can do beyond running nests and tasklets. Plugins ask this, and never its name.
struct Capabilities {
  /// It calls routines on the host; see routine.hpp.
  bool routines = false;
  /// It runs a foreign call's C++ text on the host.
  bool cpp = false;
  /// It is an oracle for other backends, so a plain expansion suits it better than a fast one.
  bool reference = false;
  /// The place of the device's memory, if it runs nests on a device. Arguments may lie there.
  std::string device{};
  /// The routines that it serves itself, on operands in that place.
  std::vector<std::string> device_routines{};
};

class Backend : public Extension {
 public:
  static constexpr auto kind = "backend";

  /// The strategy that "auto" stands for.
  virtual std::string strategy() const { return "auto"; }

  /// Steps, as a recipe writes them, that every program needs. Each is applied once, at its first
  /// match, after library nodes have been expanded and whatever the strategy. It is also applied
  /// in each function in which it is legal.
  virtual std::vector<std::string> lowering() const { return {}; }

  virtual Capabilities capabilities() const { return {}; }

  /// What it would compile, for people to read.
  virtual std::string source(const Program& program) const = 0;

  /// Whatever outside Triode decides what build() makes. It enters the cache key.
  virtual std::string fingerprint(const Settings& settings) const = 0;

  /// The bytes to keep in the cache.
  virtual std::string build(const Program& program, const Settings& settings) const = 0;

  /// Opens a file that starts with what build() made. The file may be gone afterwards.
  virtual std::shared_ptr<const Executable> load(const std::string& path,
                                                 const Settings& settings) const = 0;
};

/// What the layouts of the arguments must be, and everything else that a call must meet. The
/// symbols in `actual` stand for the extent and the stride of each axis of each array parameter.
struct EntryConditions {
  struct Observed {
    Symbol symbol;
    std::size_t parameter;
    int axis;
    bool stride;
  };

  std::vector<Observed> actual;
  std::vector<Sym> conditions;

  explicit EntryConditions(const Program& program);
};

}  // namespace triode
