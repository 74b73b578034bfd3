// A stream, as a queue that one thread at a time uses. Its storage doubles when it is full.

#pragma once

#include <triode/trace/builder.hpp>

namespace triode::dace {

class Stream {
 public:
  /// Declares it where the builder stands.
  Stream(Builder& builder, const std::string& name, DType dtype);

  DType dtype() const { return buffer_.dtype(); }

  Expr size() const { return Expr(Memlet{end_}) - Expr(Memlet{begin_}); }
  void push(Builder& builder, const Expr& value) const;
  /// Raises IndexError if it is empty.
  Expr pop(Builder& builder) const;
  /// Calls `body` with each element in turn, those that it pushes too, until `stop` holds.
  void drain(Builder& builder, const std::function<void(const Expr&)>& body,
             const std::function<Expr()>& stop = {}) const;

 private:
  Container elements(Builder& builder) const;

  Container buffer_, capacity_, begin_, end_;
};

}  // namespace triode::dace
