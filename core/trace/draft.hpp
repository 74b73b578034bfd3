// A region under construction.

#pragma once

#include <triode/trace/builder.hpp>

namespace triode {

struct Builder::Draft {
  struct Structured {
    Op::Variant header;
    Span span;
    std::vector<Block> blocks;
    std::vector<Remark> callers;
  };

  /// How deep it lies is known only once the loops around it are final.
  struct Leave {
    Exit::Kind kind;
    const Draft* body;
    Span span;
  };

  std::vector<std::variant<Op, Structured, Leave, Block>> items;
  std::vector<Container> locals;
  Facts facts;
  /// How many of the program's requirements the facts include.
  std::size_t requirements_known = 0;
  bool certain = true;
  bool completes = true;

  /// `loops` are the bodies around it, innermost last.
  Region freeze(std::vector<const Draft*>& loops) const;

 private:
  void append_to(std::vector<Op>& ops, std::vector<Container>& owned,
                 std::vector<const Draft*>& loops) const;
};

}  // namespace triode
