// A variable that has another value for the duration of a scope.

#pragma once

#include <utility>

namespace triode::python {

template <class T>
class Setting {
 public:
  Setting(T& variable, T value)
      : variable_(variable), old_(std::exchange(variable, std::move(value))) {}
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { variable_ = std::move(old_); }

 private:
  T& variable_;
  T old_;
};

}  // namespace triode::python
