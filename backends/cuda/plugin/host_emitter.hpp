// Prints a program whose kernels and transfers are in place: the kernels, and the host code that
// allocates, copies and launches. What is left to the host is printed as for the CPU backend.

#pragma once

#include <triode/host/emitter.hpp>
#include "kernel_emitter.hpp"

namespace triode::cuda {

/// Both without their preludes.
struct Sources {
  std::string kernels;
  std::string host;
};

Sources emit(const Program& program);

class HostEmitter final : public host::Emitter {
 public:
  HostEmitter(const Program& program, const Aliases& aliases);

  Sources sources();

 private:
  bool is_on_device(const Container& container) const override;
  void declare(const Container& local, const Region& owner, const Span& span) override;
  void statement(const Op& op) override;
  void nest(const Op& op) override;
  std::string pause(const Region& body) const override;
  void foreign(const Call& call, const Span& span) override;
  void call_body(const std::string& invocation) override;
  void function_body(const Region& body) override;

  void launch(const Op& op);
  void allocate_slabs(const Kernel& kernel, const std::string& shape, const Span& span,
                      std::vector<std::string>& arguments);
  void settle() { out_.line("if (!triode_gpu_settle(call)) return;"); }
  void define_tables();

  std::string kernels_;
  std::vector<std::string> names_;
  std::vector<Failure> failures_;
  bool has_slabs_ = false;
  /// Some kernel may fail.
  bool guarded_ = false;
  /// What is being printed lies within an operation that does nothing on the device.
  bool on_host_ = false;
};

}  // namespace triode::cuda
