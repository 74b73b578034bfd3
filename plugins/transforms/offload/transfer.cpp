// The library node "transfer": a copy between the host and the device, and its expansions.

#include <triode/ir/nests.hpp>
#include <triode/ir/remap.hpp>
#include <triode/plugin/routine.hpp>

#include "device.hpp"

namespace triode::offload {

Op transfer(const Window& from, const Window& to, const Span& span) {
  const bool up = is_on_device(to.memlet.container);
  const Container& host = (up ? from : to).memlet.container;
  return Remap().refresh_definitions()(
      Op(Call{"transfer", {from}, {to}}, span, (up ? "upload_" : "download_") + host.name()));
}

namespace {

struct Transfer final : LibraryNode {
  static constexpr auto name = "transfer";
  static constexpr auto help = "Copies between the host's memory and a device's";

  bool takes_f16() const override { return true; }

  Verdict check(const Call& call) const override {
    if (call.inputs.size() != 1 || call.outputs.size() != 1 ||
        call.inputs[0].dims.size() != call.outputs[0].dims.size() ||
        call.inputs[0].memlet.container.dtype() != call.outputs[0].memlet.container.dtype())
      return refuse({}, "it takes one input and one output, of one type and rank");
    return legal;
  }
};

struct Pure final : Expansion {
  static constexpr auto name = "transfer.pure";
  static constexpr auto help = "A plain copy, for a backend with one memory";

  std::optional<int> rank(const Call&, const Capabilities&) const override { return 0; }

  Region expand(const Call& call, const Span& span) const override {
    const Window all = whole(Container::temporary("all", DType::b8, call.outputs[0].shape()));
    const Index& point = all.memlet.index;
    return Region(
        {over(all.dims, {call.outputs[0].at(point), Expr(call.inputs[0].at(point))}, span)});
  }
};

struct Cuda final : DeviceRoutineExpansion {
  static constexpr auto name = "transfer.CUDA";
  static constexpr auto help = "The driver's copies, packed on the host where strides differ";

  Cuda() : DeviceRoutineExpansion("transfer") {}

  std::optional<int> rank(const Call& call, const Capabilities& backend) const override {
    const Window& from = call.inputs[0];
    const Window& to = call.outputs[0];
    const bool crosses = is_on_device(from.memlet.container) != is_on_device(to.memlet.container);
    return crosses ? DeviceRoutineExpansion::rank(call, backend) : std::nullopt;
  }

  Region expand(const Call& call, const Span& span) const override {
    return device_routine_call(call, "transfer", "", span);
  }
};

TRIODE_PLUGIN(Transfer)
TRIODE_PLUGIN(Pure)
TRIODE_PLUGIN(Cuda)

}  // namespace
}  // namespace triode::offload
