// Growing lists: those whose length is known only at run time.
//
// All items have one form, a tree of tuples with numbers or arrays at its leaves. Each leaf has a
// buffer that doubles when it is full. The state lives in containers rather than in variables, so
// aliases see every change and joins have nothing to carry.
//
// Python's list would hold the arrays themselves, and this holds copies. Nobody can tell unless
// one is written afterwards, which check_copies() rules out.

#pragma once

#include <triode/ir/program.hpp>

#include "objects.hpp"
#include "plan.hpp"

namespace triode::python {

class Evaluator;

/// A copy that stands for the original, so that neither may change.
struct Copy {
  Container destination;
  /// Whichever of the two the program can still reach.
  Container frozen;
  ListPlan* list;
  Span where;
};

/// Replans if the program may write to a frozen array.
void check_copies(const Program& program, const std::vector<Copy>& copies);

class GrowingList : public Object {
 public:
  /// An empty one, with its storage in the current block.
  GrowingList(Evaluator& evaluator, ListPlan& plan);
  std::string describe() const override { return "a list whose length varies"; }

  Sym length();
  /// Declares that it is complete and has this many items.
  void fix_length(const Sym& count);

  /// Positions count from zero and are in range.
  Value get(const Sym& position);
  void set(const Sym& position, const Value& item);
  void append(const Value& item);
  Value pop();
  /// As np.array would make it.
  Value to_array();
  /// One item's tuples and lists, with an array of all items' values at each leaf.
  Value columns();
  const ItemForm& item_form() const { return plan_.item; }

  /// Starts again with a plain list, or refuses with this reason if that fails too.
  [[noreturn]] void give_up(const std::string& reason);

  const Birth born{};
  Readers readers{};

 private:
  struct Column {
    Container buffer;
    /// In elements.
    Container capacity;
    std::vector<Container> extents;
    /// Once an append has shown them, unless they may differ.
    std::optional<Shape> shape{};
  };

  void add_columns(const ItemForm& form);
  void split(const Value& item, ItemForm& form, std::vector<Value>& leaves);
  std::vector<Value> leaves_of(const Value& item);
  Value assemble(const ItemForm& form, std::size_t& next, const Sym* position, bool joined = true);

  Shape shape_of(const Column& column);
  Shape admit(Column& column, const Value& leaf, const Sym& count);
  void reserve(const Column& column, const Sym& used, const Sym& needed);
  Array view(const Column& column, const Shape& shape, const Sym& offset);
  void write(const Column& column, const Shape& shape, const Sym& position, const Value& leaf);
  void begin_resize();

  Evaluator& evaluator_;
  ListPlan& plan_;
  Container count_;
  std::optional<Sym> fixed_length_;
  std::vector<Column> columns_;
};

/// Null if the value is something else.
GrowingList* as_growing(const Value& value);

}  // namespace triode::python
