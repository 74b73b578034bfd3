// Names: distinct identifiers for symbols and containers, as close to the user's as can be.

#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include <triode/ir/container.hpp>

namespace triode {

class Names {
 public:
  /// `legalise` turns any text into an identifier of the target language that is not reserved.
  explicit Names(std::function<std::string(const std::string&)> legalise)
      : legalise_(std::move(legalise)) {}

  const std::string& define(const Symbol& symbol);
  const std::string& define(const Container& container);
  /// A name for something that the printer introduces.
  std::string fresh(const std::string& hint);

  /// An undefined one is shown under its own name, so that a broken program can be printed.
  const std::string& operator()(const Symbol& symbol) const;
  const std::string& operator()(const Container& container) const;

  /// Names defined while a Scope lives become free again when it ends.
  class Scope {
   public:
    explicit Scope(Names& names) : names_(names), mark_(names.stack_.size()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Names& names_;
    std::size_t mark_;
  };

 private:
  std::function<std::string(const std::string&)> legalise_;
  std::map<Symbol, std::string> symbols_;
  std::map<Container, std::string> containers_;
  std::set<std::string> taken_;
  std::vector<std::string> stack_;
};

}  // namespace triode
