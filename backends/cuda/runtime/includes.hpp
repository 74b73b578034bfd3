// What a source includes, found without running a preprocessor so that a cache hit is quick.

#pragma once

#include <triode/cuda.hpp>
#include <triode/support/cache.hpp>

namespace triode::cuda::detail {

/// Adds every file that the source may include from the user's folders, whatever the conditions
/// around it. The toolkit's own go by its version. Returns false if a macro names a file.
bool digest_includes(const std::string& source, const SourceOptions& options, Digest& key);

}  // namespace triode::cuda::detail
