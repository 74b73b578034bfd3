// Values: what a Python expression stands for while a function is being traced.
//
// Structure is known at compile time: which tuple has how many items, which name is which
// function, each array's type and rank. Only numbers and elements wait for run time.

#pragma once

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include <triode/trace/builder.hpp>

namespace triode {

class Value;

/// A scalar. Its expression reads nothing that can change, so it may be used at any later point.
struct Number {
  Expr expr;
  /// A bool, int, float or complex of Python's, which adapts to the array that it meets.
  bool python = false;

  DType dtype() const { return expr.dtype(); }
};

/// An array: a container seen through an index map, or elements that are not yet computed.
/// Copies are the same array, as two Python names for one are.
class Array {
 public:
  using IndexMap = std::function<Index(const Index&)>;
  using Elements = std::function<Expr(const Index&)>;

  /// The whole of a container. `order` defaults to the container's.
  explicit Array(const Container& container, bool writeable = true, std::vector<int> order = {});

  DType dtype() const;
  const Shape& shape() const;
  int rank() const { return static_cast<int>(shape().size()); }
  /// The axes from slowest to fastest in memory.
  const std::vector<int>& order() const;
  bool writeable() const;
  bool is(const Array& other) const { return state_ == other.state_; }

  /// What the element holds at the point where the expression is used.
  Expr at(const Index& index) const;

  /// False until it is stored; see Tracer::store(). The rest needs a stored array.
  bool stored() const;
  Memlet element(const Index& index) const;
  Window window() const;
  /// In elements.
  std::vector<Sym> strides() const;
  /// The same elements under other indices. `map` takes a new index to an old one, linearly.
  Array view(Shape shape, IndexMap map, std::vector<int> order = {}) const;
  Array read_only() const;
  /// A container with exactly this layout, declaring a view if there is none.
  Container container(Builder& builder) const;

 private:
  friend class Tracer;
  struct State;
  explicit Array(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

struct None {};
struct Ellipsis {};

/// Tuples and slices are immutable. A list's copies share its items.
struct Sequence {
  enum class Kind : std::uint8_t { tuple, list, slice };

  Kind kind;
  std::shared_ptr<std::vector<Value>> items;
};

/// Something that a plugin defines, by qualified name, perhaps with its first arguments.
struct Builtin {
  explicit Builtin(std::string qualified);
  Builtin(std::string qualified, std::vector<Value> first);

  std::string name;
  std::vector<Value> bound;
};

/// Anything that only the tracing format understands, such as a user's function.
class Object {
 public:
  virtual ~Object() = default;
  /// With its article: "a function".
  virtual std::string describe() const = 0;
};

class Value {
 public:
  using Variant = std::variant<None, Ellipsis, Number, Array, std::string, DType, Sequence, Builtin,
                               std::shared_ptr<Object>>;

  Value() = default;
  template <class T>
  requires(!std::is_same_v<T, Value> && std::is_constructible_v<Variant, T>) Value(T held)
      : what_(std::move(held)) {}

  /// Python's own numbers.
  static Value integer(const Sym& value) { return Number{Expr(value), true}; }
  static Value boolean(const Sym& holds) { return Number{Expr::condition(holds), true}; }
  static Value real(double value) { return Number{Expr(Scalar::of(value)), true}; }

  static Value sequence(Sequence::Kind kind, std::vector<Value> items);
  static Value tuple(std::vector<Value> items);
  static Value tuple(const std::vector<Sym>& integers);

  const Variant& what() const { return what_; }
  /// Null if it is something else.
  template <class T>
  const T* as() const {
    if constexpr (std::is_base_of_v<Object, T>) {
      const auto* object = as<std::shared_ptr<Object>>();
      return object ? dynamic_cast<const T*>(object->get()) : nullptr;
    } else {
      return std::get_if<T>(&what_);
    }
  }
  bool is_none() const { return as<None>() != nullptr; }
  /// Of a tuple or a list; otherwise null.
  const std::vector<Value>* items() const;

 private:
  Variant what_;
};

/// With its article, for messages: "a 2-d array of float64".
std::string to_string(const Value& value);

}  // namespace triode
