// Functions that programs can call, such as numpy.roll.
//
// An extension is named after the qualified name that it covers, "numpy" or "scipy.special". The
// longest name that fits is asked first. Methods of arrays are "numpy.ndarray.sum", and their
// properties "numpy.ndarray.shape.get".

#pragma once

#include <span>

#include <triode/plugin/extension.hpp>
#include <triode/trace/tracer.hpp>

namespace triode {

/// A function that builds IR.
struct Native {
  /// A Python parameter list: "a, axis=None, *, keepdims=False".
  std::string signature;
  /// Takes one value for each parameter, in order.
  std::function<Value(Tracer&, std::span<const Value>)> build;
};

class Functions : public Extension {
 public:
  static constexpr auto kind = "functions";

  /// A function; or a value, which is a constant or another name for something.
  using Definition = std::variant<Native, Value>;

  virtual std::optional<Definition> find(const std::string& qualified_name) const = 0;

  /// Compilable Python, asked after find(). The top-level names of each text are members of its
  /// module. Errors in it are reported at the user's call. A class in it is a value type: its
  /// methods and properties take the place of those of the host's class with that name.
  struct Source {
    std::string module;
    std::string_view text;
    /// Its functions get lists and ints as a user's helper does, and not as arrays and words.
    bool takes_python_values = false;
  };
  virtual std::vector<Source> sources() const { return {}; }

  /// Python that a running host executes as it is, and never compiles. Its functions take the
  /// host's objects apart for compiled code and put them together again; docs/plugins.md says how.
  virtual std::string_view host_source() const { return {}; }
};

}  // namespace triode
