// The tracer: a builder that deals in arrays, and through which functions call one another.
//
// An elementwise result is deferred, so that a whole expression becomes one tasklet. It reads
// its operands only when it is stored, so whoever is about to write to an existing array, or to
// branch, calls settle() first.

#pragma once

#include <triode/trace/float_errors.hpp>
#include <triode/trace/value.hpp>

namespace triode {

struct CallArguments {
  std::vector<Value> positional{};
  std::vector<std::pair<std::string, Value>> keywords{};
};

class Tracer : public Builder {
 public:
  virtual ~Tracer() = default;

  /// As they stand at the point being traced.
  FloatErrors float_errors;
  /// Those that are taken of what is being traced, outermost first. Library code then avoids
  /// shortcuts that have the right value and the wrong slope.
  enum class Derivative : std::uint8_t { forward, reverse };
  std::vector<Derivative> derivatives;

  virtual Value call(const Value& callee, CallArguments arguments) = 0;
  Value call(const std::string& name, std::vector<Value> positional) {
    return call(Value(Builtin{name}), CallArguments{std::move(positional)});
  }
  /// For a value that a function cannot take. It raises the TypeError "`value` `problem`", or
  /// refuses if the real function might have known what to do with the value.
  [[noreturn]] virtual void wrong_type(const Value& value, const std::string& problem) = 0;

  /// Uninitialised.
  Array allocate(DType dtype, const Shape& shape, std::vector<int> order = {});
  /// A new array, computed here and now. `elements` may emit operations.
  Array compute(DType dtype, const Shape& shape, const std::vector<int>& order,
                const Array::Elements& elements);
  /// A new array, computed when it must be. `elements` may not emit anything.
  Array defer(DType dtype, const Shape& shape, std::vector<int> order, Array::Elements elements);

  /// Gives a deferred array its storage, and returns it.
  const Array& store(const Array& array);
  /// Stores every deferred array that is still in use.
  void settle();

  /// The result of `work`, which is not repeated for the same array until the next settle().
  Value remember(const Array& key, const std::function<Value()>& work);

 private:
  struct Remembered {
    Array key;
    Block block;
    Value value;
  };

  std::vector<std::weak_ptr<Array::State>> deferred_;
  std::vector<Remembered> remembered_;
};

}  // namespace triode
