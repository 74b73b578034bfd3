// The library nodes by which ranks communicate. Each is ordered, and all ranks meet the same ones.
//
//   send(shard, boxes)    Starts an exchange. boxes[rank, axis] has the begin and end of what that
//                         rank holds, and then of what it wants, which wraps around the array.
//   receive() -> (copy)   Ends the oldest exchange that has been started.
//   all_reduce(x) -> (y)  Combines among ranks that differ only `along` some axes of the `mesh`.

#include <triode/routines.h>
#include <triode/plugin/routine.hpp>

namespace {
using namespace triode;

Verdict has_form(const Call& call, std::size_t inputs, std::size_t outputs,
                 std::initializer_list<const char*> attributes) {
  if (!call.ordered || call.inputs.size() != inputs || call.outputs.size() != outputs)
    return refuse({}, "it is ordered, and has {} inputs and {} outputs", inputs, outputs);
  for (const char* key : attributes)
    if (!call.attributes.contains(key)) return refuse({}, "it needs the attribute '{}'", key);
  return legal;
}

struct Send final : LibraryNode {
  static constexpr auto name = "send";
  static constexpr auto help = "Starts to give each rank a box of a sharded array";

  bool takes_f16() const override { return true; }

  Verdict check(const Call& call) const override {
    return has_form(call, 2, 0, {"mesh", "split"}).and_then([&] {
      const Window& boxes = call.inputs[1];
      const bool fits = boxes.memlet.container.dtype() == DType::i64 && boxes.dims.size() == 3 &&
                        boxes.shape()[1] == std::ssize(call.inputs[0].dims) &&
                        boxes.shape()[2] == 4;
      return fits ? legal : refuse({}, "its boxes are four i64 for each rank and axis");
    });
  }
};

struct Receive final : LibraryNode {
  static constexpr auto name = "receive";
  static constexpr auto help = "Waits for the box that this rank wanted";

  bool takes_f16() const override { return true; }

  Verdict check(const Call& call) const override { return has_form(call, 0, 1, {}); }
};

struct AllReduce final : LibraryNode {
  static constexpr auto name = "all_reduce";
  static constexpr auto help = "Combines an array among ranks";

  Verdict check(const Call& call) const override {
    return has_form(call, 1, 1, {"mesh", "along", "reduction"});
  }
};

/// The boxes go in a call of their own, since they stay on the host wherever the shard lies.
Region sending(const Call& call, const Span& span, decltype(&routine_call) move) {
  const std::string sharding =
      format("{}; {}", call.attributes.at("mesh"), call.attributes.at("split"));
  return concatenate(
      routine_call({"", {call.inputs[1]}, {}, {}, true}, "mesh.plan", sharding, span),
      move({"", {call.inputs[0]}, {}, {}, true}, "mesh.send", "", span));
}

struct SendByMpi final : RoutineExpansion {
  static constexpr auto name = "send.MPI";
  static constexpr auto help = "Messages between the hosts";

  Region expand(const Call& call, const Span& span) const override {
    return sending(call, span, routine_call);
  }
};

struct SendByNccl final : DeviceRoutineExpansion {
  static constexpr auto name = "send.NCCL";
  static constexpr auto help = "Messages between the devices";

  SendByNccl() : DeviceRoutineExpansion("mesh.send") {}

  Region expand(const Call& call, const Span& span) const override {
    return sending(call, span, device_routine_call);
  }
};

struct ReceiveByMpi final : RoutineExpansion {
  static constexpr auto name = "receive.MPI";
  static constexpr auto help = "Into the host's memory";

  Region expand(const Call& call, const Span& span) const override {
    return routine_call(call, "mesh.receive", "", span);
  }
};

struct ReceiveByNccl final : DeviceRoutineExpansion {
  static constexpr auto name = "receive.NCCL";
  static constexpr auto help = "Into the device's memory";

  ReceiveByNccl() : DeviceRoutineExpansion("mesh.receive") {}

  Region expand(const Call& call, const Span& span) const override {
    return device_routine_call(call, "mesh.receive", "", span);
  }
};

struct AllReduceByMpi final : RoutineExpansion {
  static constexpr auto name = "all_reduce.MPI";
  static constexpr auto help = "MPI_Allreduce";

  Region expand(const Call& call, const Span& span) const override {
    const auto& given = call.attributes;
    return routine_call(
        call, "mesh.reduce",
        format("{}; {}; {}", given.at("mesh"), given.at("along"), given.at("reduction")), span);
  }
};

TRIODE_PLUGIN_ROUTINE("mesh.plan", triode_mesh_plan, "Says what the next exchange moves")
TRIODE_PLUGIN_ROUTINE("mesh.send", triode_mesh_send, "Starts an exchange")
TRIODE_PLUGIN_ROUTINE("mesh.receive", triode_mesh_receive, "Waits for the oldest exchange")
TRIODE_PLUGIN_ROUTINE("mesh.reduce", triode_mesh_reduce, "Combines an array across ranks")
TRIODE_PLUGIN(Send)
TRIODE_PLUGIN(Receive)
TRIODE_PLUGIN(AllReduce)
TRIODE_PLUGIN(SendByMpi)
TRIODE_PLUGIN(SendByNccl)
TRIODE_PLUGIN(ReceiveByMpi)
TRIODE_PLUGIN(ReceiveByNccl)
TRIODE_PLUGIN(AllReduceByMpi)

}  // namespace
