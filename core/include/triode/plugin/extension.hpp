// What every extension point has in common, and how a plugin announces one.
//
// TRIODE_PLUGIN(T) leaves a line in the library's manifest and a factory beside it, both as plain
// data in sections of their own. So the registry learns what a library provides without running
// any of it, and no static constructor is involved.

#pragma once

#include <array>
#include <concepts>
#include <memory>
#include <string>
#include <string_view>

namespace triode {

class Registry;

/// Extensions are shared between threads and never change once made.
class Extension {
 public:
  Extension() = default;
  Extension(const Extension&) = delete;
  Extension& operator=(const Extension&) = delete;
  virtual ~Extension() = default;

  /// The one that has made it. It is null in the constructor.
  const Registry* registry = nullptr;
};

namespace detail {

/// The class that stands for T in the registry. transformation.hpp adds a case.
template <class T>
struct Registered {
  using type = T;
};

struct Factory {
  const char* kind;
  const char* name;
  Extension* (*make)();
};

/// What a plugin's one C entry point returns.
struct PluginEntry {
  const Factory* const* begin;
  const Factory* const* end;
};

template <class T>
constexpr auto manifest_line() {
  constexpr std::array<std::string_view, 3> fields{Registered<T>::type::kind, T::name, T::help};
  std::array<char, fields[0].size() + fields[1].size() + fields[2].size() + 3> line{};
  auto* end = line.begin();
  for (const std::string_view field : fields) {
    for (const char c : field) *end++ = c;
    *end++ = '\t';
  }
  line.back() = '\0';
  return line;
}

template <class T>
inline constexpr Factory factory{Registered<T>::type::kind, T::name,
                                 []() -> Extension* { return new typename Registered<T>::type; }};

}  // namespace detail
}  // namespace triode

/// Registers an extension, which has `static constexpr` members `name` and `help`.
#define TRIODE_PLUGIN(T)                                                                 \
  [[gnu::used, gnu::retain,                                                              \
    gnu::section("triode_manifest")]] static constexpr auto triode_manifest_##T =        \
      ::triode::detail::manifest_line<T>();                                              \
  [[gnu::used, gnu::retain,                                                              \
    gnu::section("triode_factories")]] static constexpr const auto* triode_factory_##T = \
      &::triode::detail::factory<T>;
