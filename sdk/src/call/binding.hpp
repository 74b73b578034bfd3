// Binding named inputs to a program's parameters, for one call.

#pragma once

#include <triode/npy.hpp>

#include "implied.hpp"

namespace triode::detail {

class Binding {
 public:
  /// Checks names, types, ranks and overlaps. The program and `implied` must outlive it.
  Binding(const Program& program, std::span<const Implied> implied, const NamedTensors& inputs);

  /// One for each parameter; a symbol that was left out has no data. Valid until repack().
  std::vector<Argument> arguments() const;

  /// Puts a copy in place of each array whose memory order is not its parameter's.
  void repack();
  /// Carries what the program wrote from those copies to the inputs.
  void write_back() const;

  /// Makes a result that lies in an argument keep that argument alive.
  void adopt(Tensor& result) const;

  /// Throws Error with the first shape, stride or requirement that is not met.
  [[noreturn]] void explain_misfit() const;

 private:
  const Container* array_at(std::size_t k) const;
  bool is_written(std::size_t k) const;
  /// Whether the two may share memory, and the program writes one of them.
  bool conflict(std::size_t a, std::size_t b) const;

  const Tensor& memory_at(std::size_t k) const {
    return shards_.contains(k) ? shards_.at(k) : *values_[k];
  }
  void bind_shard(std::size_t k, const Tensor& input);
  void bind(const std::string& name, const Tensor& input);
  void check_complete() const;
  void check_overlaps() const;

  std::int64_t value(const Sym& integer) const;
  bool shape_fits(std::size_t k) const;
  bool strides_fit(std::size_t k) const;
  /// ", where N = 3 (axis 0 of 'A')", or nothing if there are no symbols.
  std::string values_of(std::span<const Sym> integers) const;

  const Program& program_;
  std::span<const Implied> implied_;
  std::vector<std::optional<Tensor>> values_;
  /// A sharded value has the whole array's layout. Its memory is here, by position.
  std::map<std::size_t, Tensor> shards_;
  /// The inputs that copies stand in for, by position.
  std::map<std::size_t, Tensor> originals_;
};

}  // namespace triode::detail
