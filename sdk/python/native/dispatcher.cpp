#include "dispatcher.hpp"

#include <array>

#include <triode/tune.hpp>

#include "compiler.hpp"
#include "named.hpp"

namespace triode::python {
namespace {

/// One that is dropped and wanted again comes back from the compile cache.
constexpr std::size_t most_variants = 64;

/// Enough for a call with some forty arrays to leave the heap alone.
constexpr std::size_t stack_scratch = 4096;

}  // namespace

Dispatcher::Dispatcher(Ref function, CompileOptions options, bool strict)
    : function_(std::move(function)),
      options_(std::move(options)),
      strict_(strict),
      variants_(std::make_shared<Variants::element_type>()) {}

Ref Dispatcher::call(const CallArguments& arguments) {
  const Invocation call{function(), arguments};
  std::array<std::byte, stack_scratch> buffer;
  std::pmr::monotonic_buffer_resource scratch(buffer.data(), buffer.size());
  Values values(&scratch);

  while (true) {
    const std::uint64_t known = compilations_;
    if (Ref result = try_each(Variants(variants_), call, values)) return result;

    std::unique_lock lock = without_gil([&] { return std::unique_lock(compiling_); });
    if (compilations_ != known) continue;
    const std::shared_ptr<const Variant> variant = compile(call, values);
    lock.unlock();
    // The trail is not followed again: a property or another thread might change it every time.
    if (Ref result = variant->run(values)) return result;
    fail("the arguments do not fit the program that was just compiled for them");
  }
}

Reading Dispatcher::read(const CallArguments& arguments) {
  return read_function({function(), arguments}, strict_, history_);
}

Ref Dispatcher::try_each(const Variants& variants, const Invocation& call, Values& values) {
  for (const std::shared_ptr<const Variant>& variant : *variants) {
    if (Ref result = variant->call(call, values)) {
      if (variant != variants_->front()) put_first(variant);
      return result;
    }
  }
  return {};
}

std::shared_ptr<const Variant> Dispatcher::compile(const Invocation& call, Values& values) {
  Reading reading = read(call.arguments);
  CompileOptions options = options_;
  const NamedInputs inputs(reading.program, reading.binding.inputs, reading.values);
  if (options.verify) options.verify = inputs.tensors();
  Kernel kernel = without_gil(
      [&] { return compile_for(compiler(), reading.program, inputs.tensors(), options); });
  values = std::move(reading.values);
  auto variant = std::make_shared<const Variant>(std::move(reading.binding), reading.program,
                                                 std::move(kernel), values);
  ++compilations_;
  put_first(variant);
  return variant;
}

void Dispatcher::put_first(const std::shared_ptr<const Variant>& variant) {
  std::vector<std::shared_ptr<const Variant>> reordered;
  reordered.reserve(variants_->size() + 1);
  reordered.push_back(variant);
  for (const std::shared_ptr<const Variant>& other : *variants_)
    if (other != variant && reordered.size() < most_variants) reordered.push_back(other);
  variants_ = std::make_shared<Variants::element_type>(std::move(reordered));
}

int Dispatcher::traverse(visitproc visit, void* arg) const {
  Py_VISIT(function());
  for (const std::shared_ptr<const Variant>& variant : *variants_)
    if (const int stop = variant->trail().traverse(visit, arg)) return stop;
  return 0;
}

}  // namespace triode::python
