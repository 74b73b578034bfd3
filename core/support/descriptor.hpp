// File descriptors. Failures throw std::system_error; callers add the name that the user knows.

#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>

namespace triode::detail {

/// Passes on the result of a system call, unless it reports failure through errno.
template <class Result>
Result checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

/// Repeats a system call that the host's signal handlers interrupt.
template <class Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return checked(result);
}

class Descriptor {
 public:
  /// Takes the result of open() or the like.
  explicit Descriptor(int number) : number_(checked(number)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int number() const { return number_; }

  struct stat status() const {
    struct stat result {};
    checked(::fstat(number_, &result));
    return result;
  }

  /// Appends what one read gives. Returns false at the end of the file.
  bool read_some(std::string& text) const {
    std::array<char, 1 << 15> block;
    const auto count = uninterrupted([&] { return ::read(number_, block.data(), block.size()); });
    text.append(block.data(), count);
    return count > 0;
  }

  std::string read_all() const {
    std::string text;
    if (const auto file = status(); S_ISREG(file.st_mode)) text.reserve(file.st_size);
    while (read_some(text)) continue;
    return text;
  }

  void write_all(std::string_view text) const {
    while (!text.empty())
      text.remove_prefix(uninterrupted([&] { return ::write(number_, text.data(), text.size()); }));
  }

  /// Network file systems report a failed write only here.
  void close() {
    const int result = ::close(number_);
    number_ = -1;
    checked(result);
  }

 private:
  int number_;
};

}  // namespace triode::detail
