// Shadows: the containers that hold the tangents or the adjoints of others.
//
// Memory carries a derivative, so the shadow of a view is the same view of its base's shadow.

#pragma once

#include <map>

#include "draft.hpp"

namespace triode::gradients {

class Shadows {
 public:
  /// `region` is all the code that uses the originals.
  explicit Shadows(const Region& region);

  Container operator()(const Container& original);
  Memlet operator()(const Memlet& element);
  Window operator()(const Window& window) { return {window.dims, (*this)(window.memlet)}; }

  /// Before its first use, makes this the shadow of a root.
  void set(const Container& original, const Container& shadow);
  /// The same with a carried container.
  void carry(const Container& original);
  /// `copy` has the shadow of `original`, where `index` leads from the one to the other.
  void share(const Container& copy, const Container& original,
             std::function<Index(const Index&)> index = {});

  /// Declares the shadow of a container, if it has one of its own. It is not initialised.
  std::optional<Container> declare(const Container& original, Draft& out) const;
  /// New storage that suits a carried shadow.
  static Container storage_for(const Container& shadow, Draft& out);

 private:
  struct Origin {
    Container container;
    std::function<Index(const Index&)> index;
  };

  FlatSet<Container> exposed_;
  std::map<Container, Container> shadows_;
  std::map<Container, Origin> origins_;
};

}  // namespace triode::gradients
