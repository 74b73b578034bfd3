#pragma once

#include <triode/support/diagnostic.hpp>

namespace triode {

/// The whole line that a span lies in; empty if its file's text is not at hand.
std::string_view source_line(const Span& span);

}  // namespace triode
