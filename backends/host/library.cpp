#include <triode/host/library.hpp>

#include <dlfcn.h>

#include <array>
#include <cstring>

namespace triode::host {
namespace {

static_assert(sizeof(Argument) == sizeof(triode_argument));

void hold(const triode_value& value, bool array, Tensor& tensor) {
  tensor.dtype = static_cast<DType>(value.dtype);
  if (!array) {
    const auto copy = std::make_shared<std::array<double, 2>>();
    tensor.data = std::memcpy(copy.get(), value.data, size_of(tensor.dtype));
    tensor.owner = copy;
    return;
  }
  tensor.data = const_cast<void*>(value.data);
  tensor.shape.assign(value.shape, value.shape + value.rank);
  tensor.strides.assign(value.strides, value.strides + value.rank);
  if (value.device != 0) tensor.place = "device";
  triode_retain(value.storage);
  if (value.storage != nullptr) tensor.owner.reset(value.storage, triode_release);
}

/// Nothing may unwind through generated code, so the callbacks keep what they would throw.
struct Invocation : triode_call {
  std::vector<Result>& results;
  std::exception_ptr error;

  explicit Invocation(std::vector<Result>& into)
      : triode_call{on_result, on_failure, 0, triode_interrupt()}, results(into) {}

  static void on_result(triode_call* call, int kind, int length, const triode_value* value) {
    auto& self = static_cast<Invocation&>(*call);
    try {
      Result& result = self.results.emplace_back();
      result.kind = static_cast<ResultKind>(kind), result.length = length;
      if (value != nullptr) hold(*value, result.kind == ResultKind::array, result.value);
    } catch (...) {
      self.error = std::current_exception();
    }
  }

  static void on_failure(triode_call* call, const triode_failure* failure, int count,
                         const triode_value* values) {
    try {
      std::vector<std::string> texts;
      for (const triode_value& value : std::span(values, count))
        texts.push_back(to_string(Scalar::load(static_cast<DType>(value.dtype), value.data)));
      Span span{nullptr, failure->line, failure->column, failure->length};
      if (span.line > 0) span.file = std::make_shared<SourceFile>(SourceFile{failure->file, ""});
      throw Error(failure->exception, {span, fill_message(failure->message, texts)});
    } catch (...) {
      static_cast<Invocation&>(*call).error = std::current_exception();
    }
  }
};

}  // namespace

Library::Library(const std::string& path, int threads)
    : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL), dlclose),
      main_(reinterpret_cast<decltype(main_)>(symbol("triode_main"))),
      threads_(threads) {}

void* Library::symbol(const char* name) const {
  void* address = handle_ ? dlsym(handle_.get(), name) : nullptr;
  if (address == nullptr) fail("the compiled program cannot be loaded: {}", dlerror());
  return address;
}

bool Library::run(std::span<const Argument> arguments, std::vector<Result>& results) const {
  triode_set_threads(threads_);
  Invocation call(results);
  const bool fits = main_(&call, reinterpret_cast<const triode_argument*>(arguments.data())) != 0;
  if (call.error) std::rethrow_exception(call.error);
  return fits;
}

}  // namespace triode::host
