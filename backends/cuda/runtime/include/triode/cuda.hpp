// The CUDA runtime: memory, streams, modules and launches. Arrays are in cuda_array.hpp.
//
//   cuda::Module module("__global__ void twice(float* x) { x[threadIdx.x] *= 2; }");
//   cuda::Array x = cuda::to_device(tensor);
//   module.function("twice")({.grid = {1}, .block = {32}}, {x});
//
// A process uses one device, through its primary context: the first, or for an MPI rank, its own.
// The driver and the toolkit are loaded on first use. Failures throw Error: a refusal for what is
// missing or does not compile, "MemoryError" for memory, "TypeError" for arguments, and "CudaError"
// for any other status.

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <triode/ir/prim.hpp>
#include <triode/ir/tensor.hpp>
#include <triode/support/diagnostic.hpp>
#include <triode/support/settings.hpp>

#pragma GCC visibility push(default)
namespace triode::cuda {

struct Device {
  std::string name;
  int architecture;  ///< 90 for sm_90.
  int processors;
  std::size_t memory;  ///< In bytes.
  int ordinal;         ///< Among the visible devices.
};

const Device& device();
/// Waits for all the work that has been queued.
void synchronize();

class Event;

/// Work in different streams may overlap. The default one waits for all others, and they for it.
class Stream {
 public:
  Stream() = default;
  static Stream create();
  /// Borrows another library's.
  static Stream of(void* handle);

  void synchronize() const;
  bool is_done() const;
  /// Later work waits until the event has happened.
  void wait(const Event& event) const;
  void* handle() const { return handle_.get(); }

 private:
  std::shared_ptr<void> handle_;
};

class Event {
 public:
  Event();

  void record(const Stream& stream = {}) const;
  void synchronize() const;
  bool is_done() const;
  /// Waits until this one has happened.
  double seconds_since(const Event& start) const;
  void* handle() const { return handle_.get(); }

 private:
  std::shared_ptr<void> handle_;
};

/// Device memory from the pool, to which it returns. It may be released while work on it is queued.
std::shared_ptr<void> allocate(std::size_t bytes);
/// Device memory straight from the driver.
std::shared_ptr<void> allocate_raw(std::size_t bytes);
/// Host memory that copies can reach without waiting.
std::shared_ptr<void> allocate_pinned(std::size_t bytes);

struct PoolUsage {
  std::size_t used;
  std::size_t idle;
};

PoolUsage pool_usage();
/// Hands what is idle back to the driver. That also happens before memory is found to run out.
void trim_pool();

enum class Direction : std::uint8_t { to_device, to_host, on_device };

/// With a stream it is only queued, and host memory must stay as it is until that is done.
void copy(void* to, const void* from, std::size_t bytes, Direction direction,
          const std::optional<Stream>& stream = {});

struct SourceOptions {
  /// Names the source in messages. Its folder is searched for quoted includes.
  std::string path = "kernel.cu";
  std::vector<std::string> options{};
  std::vector<std::string> include_folders{};
  /// Compiles with nvcc instead of NVRTC.
  bool nvcc = false;
  /// Wraps the source in `extern "C"`.
  bool extern_c = false;
  /// As in Device. Zero means this machine's device.
  int architecture = 0;
  bool cache = true;
};

struct Cubin {
  std::string image;  ///< PTX, for an architecture that is newer than the compiler.
  std::string log;
  bool from_cache = false;
};

/// It needs no device if an architecture is given. A refusal carries the compiler's log.
Cubin compile(const std::string& source, const SourceOptions& options = {},
              const Settings& settings = Settings::load());

/// The argument of a kernel.
class Value {
 public:
  struct Number {
    Scalar value;
    bool exact;  ///< Whether the parameter must have this very type, or only hold the value.
  };
  struct Pointer {
    void* address;
    std::optional<DType> element{};
    std::shared_ptr<void> owner{};
  };
  /// A struct, or anything else whose size alone can be checked.
  struct Bytes {
    std::string bytes;
  };

  Value(Number number) : what_(number) {}
  Value(Pointer pointer) : what_(std::move(pointer)) {}
  Value(Bytes bytes) : what_(std::move(bytes)) {}
  Value(const std::shared_ptr<void>& memory) : what_(Pointer{memory.get(), {}, memory}) {}
  /// Throws unless it lies on the device.
  Value(const Tensor& array);
  template <class T>
  requires std::is_arithmetic_v<T> Value(T number) : what_(Number{scalar(number), false}) {}

  template <class T>
  requires std::is_trivially_copyable_v<T>
  static Value of(const T& object) {
    return Bytes{{reinterpret_cast<const char*>(&object), sizeof object}};
  }

  const std::variant<Number, Pointer, Bytes>& what() const { return what_; }

 private:
  template <class T>
  static Scalar scalar(T number) {
    if constexpr (std::is_same_v<T, bool>) return Scalar::of(number);
    if constexpr (std::is_floating_point_v<T>) return Scalar::of(static_cast<double>(number));
    return {std::is_signed_v<T> ? DType::i64 : DType::u64, static_cast<std::int64_t>(number)};
  }

  std::variant<Number, Pointer, Bytes> what_;
};

struct Launch {
  /// Sides that are left out are one.
  std::vector<std::int64_t> grid;
  std::vector<std::int64_t> block;
  std::size_t shared_bytes = 0;
};

/// A launch whose shape and arguments have been checked and packed. It keeps its arrays alive.
class PreparedCall {
 public:
  void operator()(const Stream& stream = {}) const;

 private:
  friend class Function;
  struct State;
  std::shared_ptr<const State> state_;
};

class Function {
 public:
  struct Parameter {
    std::string type;  ///< As C++ spells it; empty where the module has no source to tell.
    std::size_t size;
  };

  const std::string& name() const { return name_; }
  const std::vector<Parameter>& parameters() const { return parameters_; }
  int registers() const;
  int most_threads() const;

  PreparedCall prepare(const Launch& launch, const std::vector<Value>& arguments) const;
  /// Queues the kernel and returns.
  void operator()(const Launch& launch, const std::vector<Value>& arguments,
                  const Stream& stream = {}) const {
    prepare(launch, arguments)(stream);
  }

 private:
  friend class Module;
  std::shared_ptr<void> handle_;
  std::string name_;
  std::vector<Parameter> parameters_;
};

class Module {
 public:
  explicit Module(const std::string& source, const SourceOptions& options = {},
                  const Settings& settings = Settings::load());
  /// From a cubin, a fatbin or PTX.
  static Module load(const std::string& image);

  /// By its name in the source: "saxpy", "ops::scale<float>".
  Function function(const std::string& name) const;
  /// The bytes of a `__device__` or `__constant__` variable, which keep the module loaded.
  Tensor variable(const std::string& name) const;
  const Cubin& cubin() const;

 private:
  Module() = default;
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace triode::cuda
#pragma GCC visibility pop
