// One call of a compiled program, beneath the C interface of gpu.h.

#include <triode/gpu.h>

#include <cstddef>
#include <cstring>
#include <utility>

#include "../prelude/context.h"
#include "kernels.hpp"
#include "memory.hpp"
#include "queue.hpp"
#include "routines.hpp"

namespace triode::cuda::detail {
namespace {

constexpr std::size_t context_header = offsetof(triode_gpu_context, partials);

Tensor tensor_of(const triode_value& value) {
  Tensor tensor{.dtype = static_cast<DType>(value.dtype),
                .data = const_cast<void*>(value.data),
                .shape = {value.shape, value.shape + value.rank},
                .strides = {value.strides, value.strides + value.rank},
                .place = value.device != 0 ? Array::memory : ""};
  for (std::int64_t& extent : tensor.shape) extent = std::max<std::int64_t>(extent, 0);
  return tensor;
}

class Session : public triode_call {
 public:
  Session(triode_call* outer, const triode_gpu_program* program)
      : triode_call{on_result, on_failure, 0, outer->interrupt},
        queue(program->modules),
        outer_(outer),
        program_(*program),
        enclosing_(std::exchange(current_, this)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { current_ = enclosing_; }

  static Session& of(triode_call* call) { return static_cast<Session&>(*call); }

  /// Nothing may unwind through generated code, so what `work` throws is reported instead.
  template <class Work>
  int attempt(const Work& work, triode_failure where = {"", "", "", 0, 0, 0}) noexcept {
    try {
      work();
    } catch (const Error& error) {
      where.exception = error.exception().c_str();
      where.message = error.diagnostic().message.c_str();
      report(where, {});
    } catch (const std::bad_alloc&) {
      report(
          {"MemoryError", "there is no memory", where.file, where.line, where.column, where.length},
          {});
    } catch (const std::exception& error) {
      report({"SystemError", error.what(), where.file, where.line, where.column, where.length}, {});
    }
    return outer_->failed == 0 ? 1 : 0;
  }

  void* context() {
    if (context_) return context_.get();
    std::shared_ptr<void> memory = cuda::allocate(sizeof(triode_gpu_context));
    TRIODE_CU(cuMemsetD8Async, address_of(memory.get()), 0, context_header, nullptr);
    return (context_ = std::move(memory)).get();
  }

  void* allocate(triode_int bytes, void** data) {
    if (bytes < 0) return nullptr;
    auto block = std::make_unique<Block>(Block{block_size(bytes), nullptr});
    if (const auto found = idle_.find(block->size); found != idle_.end()) {
      block->memory = std::move(idle_.extract(found).mapped());
    } else if (!(block->memory = try_allocate(bytes))) {
      queue.flush();
      idle_.clear();
      if (!(block->memory = try_allocate(bytes))) return nullptr;
    }
    reach(bytes);
    void* storage = triode_adopt(block.get(), dispose);
    if (storage != nullptr) *data = block.release()->memory.get();
    return storage;
  }

  void reach(triode_int bytes) { wide_ = wide_ || bytes > INT32_MAX; }

  void launch(int kernel, bool may_fail, const triode_gpu_shape& shape,
              std::span<const void* const> arguments, const int* sizes) {
    Queue::Launch one{static_cast<CUfunction>(Kernels::find(program_, kernel, wide_)),
                      program_.kernels[kernel].name,
                      std::to_array(shape.grid),
                      std::to_array(shape.block),
                      shape.cooperative != 0,
                      shape.shared_bytes};
    for (const void* argument : arguments)
      std::memcpy(one.arguments.emplace_back().data(), argument, *sizes++);
    unsettled_ = unsettled_ || may_fail;
    queue.add(std::move(one));
  }

  void settle() {
    if (!std::exchange(unsettled_, false)) return;
    queue.flush();
    alignas(triode_gpu_cell) std::array<char, context_header> header{};
    copy(header.data(), context_.get(), header.size(), Direction::to_host);
    int number = 0;
    std::memcpy(&number, header.data() + offsetof(triode_gpu_context, failed), sizeof number);
    if (number == 0) return;
    const triode_gpu_check& check = program_.checks[number - 1];
    std::vector<triode_value> values;
    for (int k = 0; k < check.count; ++k) {
      const char* cell =
          &header[offsetof(triode_gpu_context, values) + k * sizeof(triode_gpu_cell)];
      values.push_back({check.dtypes[k], 0, cell, nullptr, nullptr, nullptr, 0});
    }
    report(check.failure, values);
  }

  void routine(std::string_view name, std::string_view text, std::span<const triode_value> values) {
    queue.flush();
    if (name == "wait") return Stream().synchronize();
    if (name == "transfer") {
      // Whether its elements exist may be what a kernel is checking.
      settle();
      // A carried array may have no storage yet, in which case nothing will read it.
      if (outer_->failed == 0 && values[0].data != nullptr && values[1].data != nullptr)
        transfer(tensor_of(values[0]), tensor_of(values[1]));
      return;
    }
    if (name.starts_with("mesh.")) {
      const triode_failure* failure = triode_collective(
          name.data(), text.data(), static_cast<int>(values.size()), values.data());
      if (failure != nullptr) raise(failure->exception, failure->message);
      return;
    }
    std::vector<Array> operands;
    for (const triode_value& value : values) operands.emplace_back(tensor_of(value));
    try {
      call_library(name, text, operands);
    } catch (const Error& error) {
      // NVIDIA's libraries allocate past the pool. No routine changes its inputs, so it can
      // restart.
      if (error.exception() != "MemoryError") throw;
      idle_.clear();
      trim_pool();
      call_library(name, text, operands);
    }
  }

  void close() {
    attempt([&] {
      queue.flush();
      settle();
    });
    attempt([] { Stream().synchronize(); });
  }

  Queue queue;

 private:
  struct Block {
    std::size_t size;
    std::shared_ptr<void> memory;
  };

  static void call_library(std::string_view name, std::string_view text, Operands operands) {
    if (name == "matmul") return matmul(operands);
    if (name == "fft") return fft(text == "inverse", operands);
    if (!factorise(name, text, operands))
      triode::fail("the CUDA runtime has no routine '{}'", name);
  }

  static std::shared_ptr<void> try_allocate(triode_int bytes) try {
    return cuda::allocate(bytes);
  } catch (const Error& error) {
    if (error.exception() != "MemoryError") throw;
    return nullptr;
  }

  /// The driver has not yet seen the launches that are being gathered, so a block that they use
  /// must not reach another thread through the pool.
  static void dispose(void* object) {
    const std::unique_ptr<Block> block(static_cast<Block*>(object));
    if (current_ != nullptr && current_->queue.is_gathering())
      current_->idle_.emplace(block->size, std::move(block->memory));
  }

  void report(const triode_failure& failure, std::span<const triode_value> values) {
    failed = 1;
    if (std::exchange(outer_->failed, 1) == 0)
      outer_->fail(outer_, &failure, static_cast<int>(values.size()), values.data());
  }

  static void on_result(triode_call* call, int kind, int length, const triode_value* value) {
    of(call).outer_->result(of(call).outer_, kind, length, value);
  }

  /// A kernel that was queued earlier may have failed first.
  static void on_failure(triode_call* call, const triode_failure* failure, int count,
                         const triode_value* values) {
    Session& self = of(call);
    self.attempt([&] { self.settle(); });
    self.report(*failure, std::span(values, count));
  }

  static inline thread_local Session* current_ = nullptr;

  triode_call* outer_;
  const triode_gpu_program& program_;
  Session* enclosing_;
  std::shared_ptr<void> context_;
  std::multimap<std::size_t, std::shared_ptr<void>> idle_;
  /// A kernel that may fail has been queued since the host last looked.
  bool unsettled_ = false;
  bool wide_ = false;
};

}  // namespace
}  // namespace triode::cuda::detail

using triode::cuda::detail::Session;

triode_call* triode_gpu_open(triode_call* outer, const triode_gpu_program* program) {
  auto session = std::make_unique<Session>(outer, program);
  return session->attempt(triode::cuda::device) != 0 ? session.release() : nullptr;
}

void triode_gpu_close(triode_call* call) { std::unique_ptr<Session>(&Session::of(call))->close(); }

int triode_gpu_processors(triode_call*) { return triode::cuda::device().processors; }

void* triode_gpu_context_of(triode_call* call) {
  void* context = nullptr;
  Session::of(call).attempt([&] { context = Session::of(call).context(); });
  return context;
}

void* triode_gpu_allocate(triode_call* call, triode_int bytes, void** data) {
  void* storage = nullptr;
  Session::of(call).attempt([&] { storage = Session::of(call).allocate(bytes, data); });
  return storage;
}

void triode_gpu_reach(triode_call* call, triode_int bytes) { Session::of(call).reach(bytes); }

int triode_gpu_launch(triode_call* call, int kernel, int may_fail, const triode_gpu_shape* shape,
                      int count, const void* const* arguments, const int* sizes) {
  Session& session = Session::of(call);
  if (call->failed != 0) return 0;
  return session.attempt(
      [&] { session.launch(kernel, may_fail != 0, *shape, std::span(arguments, count), sizes); });
}

int triode_gpu_settle(triode_call* call) {
  return Session::of(call).attempt([&] { Session::of(call).settle(); });
}

int triode_gpu_routine(triode_call* call, const triode_failure* where, const char* name,
                       const char* text, int count, const triode_value* operands) {
  Session& session = Session::of(call);
  return session.attempt([&] { session.routine(name, text, std::span(operands, count)); }, *where);
}

void triode_gpu_begin_loop(triode_call* call) { Session::of(call).queue.begin_loop(); }
void triode_gpu_end_loop(triode_call* call) { Session::of(call).queue.end_loop(); }

int triode_gpu_flush(triode_call* call) {
  return Session::of(call).attempt([&] { Session::of(call).queue.flush(); });
}

int triode_gpu_iterate(triode_call* call) {
  return Session::of(call).attempt([&] { Session::of(call).queue.iterate(); });
}
