#include "source_map.hpp"

#include <algorithm>

namespace triode::python::syntax {

SourceMap::SourceMap(std::shared_ptr<const SourceFile> file) : file_(std::move(file)) {
  std::string_view rest = text();
  while (true) {
    lines_.push_back(rest.substr(0, rest.find_first_of("\r\n")));
    rest.remove_prefix(lines_.back().size());
    if (rest.empty()) break;
    rest.remove_prefix(line_break(rest));
  }
}

Span SourceMap::span(std::string_view stretch) const {
  const auto start = [](std::string_view line) { return line.data(); };
  const auto line = std::ranges::upper_bound(lines_, stretch.data(), {}, start) - 1;
  const auto offset = stretch.data() - line->data();
  const auto length = std::min(std::ssize(stretch), std::ssize(*line) - offset);
  return {file_, file_->first_line + static_cast<int>(line - lines_.begin()),
          static_cast<int>(offset) + 1, static_cast<int>(length)};
}

}  // namespace triode::python::syntax
