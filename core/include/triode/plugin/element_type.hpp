// Element types: the dtypes that a plugin builds on those of the graph.
//
// The graph sees only the storage, so every transformation and backend serves such an array as it
// is. Its rules are a class in the plugin's Python source; docs/plugins.md says how that is used.

#pragma once

#include <triode/ir/dtype.hpp>
#include <triode/plugin/extension.hpp>

namespace triode {

/// Named after the scalar type of NumPy's dtype: "datetime64", or "void" for records.
class ElementType : public Extension {
 public:
  static constexpr auto kind = "element type";

  /// A record or a string is a last axis of these. Any other element is one of them.
  virtual DType storage() const = 0;
  /// The qualified name of the class.
  virtual std::string rules() const = 0;
};

}  // namespace triode
