#include "kernels.hpp"

#include <map>

#include <triode/support/cache.hpp>

#include "module.hpp"

namespace triode::cuda::detail {
namespace {

Cubin compile_kernels(const std::string& source, bool strict, bool wide, const Settings& settings) {
  SourceOptions options{.path = "program.cu"};
  options.options.emplace_back("--device-int128");
  if (strict) options.options.insert(options.options.end(), {"--fmad=false", "-DTRIODE_STRICT"});
  if (!wide) options.options.emplace_back("-DTRIODE_NARROW");
  return compile(source, options, settings);
}

}  // namespace

void Kernels::build(const std::string& source, bool strict, const Settings& settings) {
  compile_kernels(source, strict, false, settings);
}

void Kernels::attach(triode_gpu_program& program, const std::string& source, bool strict,
                     const Settings& settings) {
  static std::mutex mutex;
  static auto& known = *new std::map<std::string, Kernels>;
  const std::lock_guard lock(mutex);
  const auto [entry, fresh] =
      known.try_emplace(Digest().add(source).add(strict ? "strict" : "").hex());
  Kernels& kernels = entry->second;
  if (fresh) {
    kernels.source_ = source;
    kernels.strict_ = strict;
    kernels.settings_ = settings;
  }
  // The same library may be running on another thread.
  if (program.modules != &kernels) program.modules = &kernels;
}

const Kernels::Variant& Kernels::variant(const triode_gpu_program& program, bool wide) {
  Variant& variant = variants_[wide ? 1 : 0];
  std::call_once(variant.loaded, [&] {
    variant.image =
        std::make_shared<Image>(compile_kernels(source_, strict_, wide, settings_).image);
    variant.functions.clear();
    for (const triode_gpu_kernel* kernel = program.kernels; kernel->name != nullptr; ++kernel)
      variant.functions.push_back(variant.image->find(kernel->name));
  });
  return variant;
}

void* Kernels::find(const triode_gpu_program& program, int kernel, bool wide) {
  if (const auto built = program.kernels[kernel].function) return (Current(), built());
  return static_cast<Kernels*>(program.modules)->variant(program, wide).functions.at(kernel);
}

}  // namespace triode::cuda::detail
