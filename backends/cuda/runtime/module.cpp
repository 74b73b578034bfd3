// Modules, their kernels, and launches.

#include "module.hpp"

#include <algorithm>
#include <functional>
#include <mutex>
#include <utility>

#include <triode/cuda_array.hpp>

#include "signature.hpp"

namespace triode::cuda {
namespace detail {

Image::Image(const std::string& bytes) { TRIODE_CU(cuModuleLoadData, &handle_, bytes.c_str()); }

Image::~Image() {
  TRIODE_CU_QUIETLY(cuCtxSynchronize);
  TRIODE_CU_QUIETLY(cuModuleUnload, handle_);
}

CUfunction Image::find(const std::string& symbol) const {
  CUfunction function = nullptr;
  const CUresult status = TRIODE_CU_STATUS(cuModuleGetFunction, &function, handle_, symbol.c_str());
  if (status == CUDA_ERROR_NOT_FOUND) return nullptr;
  check(status, "cuModuleGetFunction");
  return function;
}

void launch(CUfunction function, std::string_view name, const Sides& grid, const Sides& block,
            void** arguments, unsigned shared_bytes, const Stream& stream) {
  note_work(stream);
  const CUresult status =
      TRIODE_CU_STATUS(cuLaunchKernel, function, grid[0], grid[1], grid[2], block[0], block[1],
                       block[2], shared_bytes, stream_of(stream), arguments, nullptr);
  if (status != CUDA_SUCCESS)
    check(status, format("launching '{}' with a grid of ({}), blocks of ({}) and {} shared bytes",
                         name, join(grid), join(block), shared_bytes)
                      .c_str());
}

}  // namespace detail

namespace {

CUfunction function_of(const std::shared_ptr<void>& handle) {
  return static_cast<CUfunction>(handle.get());
}

int attribute(const std::shared_ptr<void>& handle, CUfunction_attribute which) {
  int value = 0;
  TRIODE_CU(cuFuncGetAttribute, &value, which, function_of(handle));
  return value;
}

detail::Sides sides_of(const std::vector<std::int64_t>& given, const char* what) {
  const auto fits = [](std::int64_t side) { return side >= 0 && side <= INT32_MAX; };
  if (given.empty() || given.size() > 3 || !std::ranges::all_of(given, fits))
    detail::raise("ValueError",
                  format("a {} has one to three sides below 2^31, not ({})", what, join(given)));
  detail::Sides sides{1, 1, 1};
  std::ranges::copy(given, sides.begin());
  return sides;
}

std::vector<Function::Parameter> parameters_of(CUfunction function) {
  std::vector<Function::Parameter> parameters;
  while (true) {
    std::size_t offset = 0;
    std::size_t size = 0;
    const CUresult status =
        TRIODE_CU_STATUS(cuFuncGetParamInfo, function, parameters.size(), &offset, &size);
    if (status == CUDA_ERROR_INVALID_VALUE) return parameters;
    detail::check(status, "cuFuncGetParamInfo");
    parameters.push_back({"", size});
  }
}

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

}  // namespace

Value::Value(const Tensor& array) : what_(Pointer{array.data, array.dtype, array.owner}) {
  if (array.place != Array::memory)
    detail::raise("TypeError", "a kernel cannot read an array on the host; copy it with to_device");
}

struct PreparedCall::State {
  std::shared_ptr<void> function;
  std::string name;
  detail::Sides grid, block;
  unsigned shared_bytes;
  std::vector<Value> given;
  std::vector<std::string> packed{};
  std::vector<void*> addresses{};
};

void PreparedCall::operator()(const Stream& stream) const {
  const State& s = *state_;
  if (std::ranges::count(s.grid, 0U) > 0) return;
  detail::launch(function_of(s.function), s.name, s.grid, s.block,
                 const_cast<void**>(s.addresses.data()), s.shared_bytes, stream);
}

int Function::registers() const { return attribute(handle_, CU_FUNC_ATTRIBUTE_NUM_REGS); }

int Function::most_threads() const {
  return attribute(handle_, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
}

PreparedCall Function::prepare(const Launch& launch, const std::vector<Value>& arguments) const {
  if (arguments.size() != parameters_.size())
    detail::raise("TypeError", format("'{}' takes {} arguments, and was given {}", name_,
                                      parameters_.size(), arguments.size()));
  const auto shared = static_cast<unsigned>(std::min<std::size_t>(launch.shared_bytes, INT32_MAX));
  auto state = std::make_shared<PreparedCall::State>(
      PreparedCall::State{handle_, name_, sides_of(launch.grid, "grid"),
                          sides_of(launch.block, "block"), shared, arguments});
  for (std::size_t k = 0; k < arguments.size(); ++k)
    state->packed.push_back(
        detail::pack(arguments[k], parameters_[k], format("parameter {} of '{}'", k + 1, name_)));
  for (std::string& bytes : state->packed) state->addresses.push_back(bytes.data());

  // Unasked, a kernel gets what its static shared memory leaves of 48 KiB.
  constexpr auto limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  if (shared > 0 && static_cast<int>(shared) > attribute(handle_, limit))
    detail::check(TRIODE_CU_STATUS(cuFuncSetAttribute, function_of(handle_), limit, shared),
                  format("giving '{}' {} bytes of shared memory", name_, shared).c_str());
  PreparedCall call;
  call.state_ = std::move(state);
  return call;
}

struct Module::State {
  Cubin cubin;
  detail::Image image{cubin.image};
  std::vector<detail::Signature> kernels = detail::kernels_of(cubin.image);
  /// Finds the types that symbols do not tell. It is run when they are first needed.
  std::function<void()> probe{};
  std::mutex mutex{};

  explicit State(Cubin compiled) : cubin(std::move(compiled)) {}
};

Module::Module(const std::string& source, const SourceOptions& options, const Settings& settings)
    : state_(std::make_shared<State>(compile(source, options, settings))) {
  state_->probe = [=, &kernels = state_->kernels] {
    detail::probe(kernels, source, options, settings);
  };
}

Module Module::load(const std::string& image) {
  Module module;
  module.state_ = std::make_shared<State>(Cubin{image, ""});
  return module;
}

const Cubin& Module::cubin() const { return state_->cubin; }

Function Module::function(const std::string& name) const {
  const std::lock_guard lock(state_->mutex);
  std::vector<const detail::Signature*> found;
  std::vector<std::string> names;
  for (const detail::Signature& kernel : state_->kernels) {
    names.push_back(kernel.name);
    if (kernel.symbol == name || without_spaces(kernel.name) == without_spaces(name))
      found.push_back(&kernel);
  }
  if (found.size() > 1)
    fail("'{}' is overloaded; name one of {}", name,
         join(found, ", ", [](const detail::Signature* kernel) { return kernel->symbol; }));
  CUfunction handle = state_->image.find(found.empty() ? name : found.front()->symbol);
  if (handle == nullptr)
    fail("the module has no kernel '{}'{}", name, names.empty() ? "" : "; it has " + join(names));

  Function function;
  function.handle_ = {state_, handle};
  function.name_ = name;
  function.parameters_ = parameters_of(handle);
  if (found.empty()) return function;
  if (!found.front()->types && state_->probe) std::exchange(state_->probe, {})();
  if (const auto& types = found.front()->types;
      types && types->size() == function.parameters_.size())
    for (std::size_t k = 0; k < types->size(); ++k) function.parameters_[k].type = (*types)[k];
  return function;
}

Tensor Module::variable(const std::string& name) const {
  CUdeviceptr address = 0;
  std::size_t size = 0;
  const CUresult status =
      TRIODE_CU_STATUS(cuModuleGetGlobal, &address, &size, state_->image.handle(), name.c_str());
  if (status == CUDA_ERROR_NOT_FOUND) fail("the module has no variable '{}'", name);
  detail::check(status, "cuModuleGetGlobal");
  return {DType::u8,
          reinterpret_cast<void*>(address),
          {static_cast<std::int64_t>(size)},
          {1},
          state_,
          Array::memory};
}

}  // namespace triode::cuda
