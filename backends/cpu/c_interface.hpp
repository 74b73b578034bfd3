// The C interface of an exported library: a typed entry point, with its results and errors.
//
// Everything is named after the library's file, so that an application can link several. The entry
// point makes the checks that a Kernel would, and then calls triode_main.

#pragma once

#include <string>
#include <vector>

#include <triode/cfamily/expressions.hpp>
#include <triode/cfamily/writer.hpp>
#include <triode/plugin/exporter.hpp>
#include "c_results.hpp"

namespace triode::cpu {

class CInterface {
 public:
  CInterface(const Program& program, const Exporter::Request& request);

  std::string header() const;
  /// C++ to follow the prelude.
  std::string definitions() const;

 private:
  using Writer = cfamily::Writer;

  bool by_value(const Container& array) const;
  bool returns_arrays() const;
  /// What every call must meet, negative extents included.
  std::vector<Sym> conditions() const;
  std::string prototype() const;
  std::string describe(const Container& array) const;

  void declare_results(Writer& out) const;
  void define_arguments(Writer& out) const;
  void refuse_overlaps(Writer& out) const;
  void keep_results(Writer& out) const;

  const Program& program_;
  cfamily::Expressions print_;
  /// For comments and messages, with the header's names.
  SymStyle style_;
  std::string prefix_;
  std::string march_;
  std::vector<ResultField> fields_;
  /// Each container parameter, with its position.
  std::vector<std::pair<Container, std::size_t>> arrays_;
  FlatSet<Container> written_;
};

}  // namespace triode::cpu
