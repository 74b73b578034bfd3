#include "host_emitter.hpp"

#include <utility>

#include <triode/ir/labels.hpp>

namespace triode::cuda {
namespace {

using cfamily::stored;

bool is_device_routine(const Call& call) { return call.attributes.contains("place"); }

bool involves_device(const Op& op) {
  return std::ranges::any_of(op.effects().touched(), is_on_device) || holds(op, [](const Op& part) {
           return Schedule(part).is_kernel() ||
                  (part.as<Call>() && is_device_routine(*part.as<Call>()));
         });
}

bool is_failing_kernel(const Op& op) { return Schedule(op).is_kernel() && op.effects().raises; }

/// Whether the host, in doing this, might act on a check that a kernel has yet to make.
bool relies_on_checks(const Op& op) {
  const auto is_array = [](const Container& container) { return container.rank() > 0; };
  const Effects& effects = op.effects();
  return !op.as<Carry>() && (effects.ordered || is_a<While, Invoke>(op) ||
                             std::ranges::any_of(effects.touched(), is_array));
}

}  // namespace

Sources emit(const Program& program) { return HostEmitter(program, Aliases(program)).sources(); }

HostEmitter::HostEmitter(const Program& program, const Aliases& aliases)
    : Emitter(program, aliases), guarded_(holds(program.body, is_failing_kernel)) {
  for (const char* word : {"gpu", "EOF", "errno", "INFINITY", "M_E", "M_PI", "NAN", "NULL"})
    print_.names.fresh(word);
}

Sources HostEmitter::sources() {
  std::string host = program();
  return {format("{}namespace triode::kernel::device {\n\n{}}  // namespace\n",
                 has_slabs_ ? "extern __shared__ __align__(16) char triode_shared[];\n\n" : "",
                 kernels_),
          std::move(host)};
}

bool HostEmitter::is_on_device(const Container& container) const {
  return cuda::is_on_device(container);
}

void HostEmitter::declare(const Container& local, const Region& owner, const Span& span) {
  if (!is_on_device(local) || local.role() == Container::Role::carried)
    return Emitter::declare(local, owner, span);
  const std::string name = print_.names.define(local);
  const std::string hold = storage_[local] = print_.names.fresh(name + "_storage");
  out_.line("{}* {};", stored(local.dtype()), name);
  out_.line("Storage {} = gpu::allocate(call, {}{}{});", hold, name, local.rank() > 0 ? ", " : "",
            print_.list(local.shape()));
  out_.open("if (!{})", name);
  raise("MemoryError", format("the device has no memory for '{}'", local), span, {});
  out_.close();
}

void HostEmitter::statement(const Op& op) {
  if (on_host_) return Emitter::statement(op);
  if (!involves_device(op)) {
    if (guarded_ && relies_on_checks(op) && !op.as<Return>()) settle();
    on_host_ = true;
    Emitter::statement(op);
    on_host_ = false;
    return;
  }
  const auto refuse = [&](const Memlet& element) {
    if (is_on_device(element.container))
      fail(op.span(), "the host cannot reach '{}', which lies on the device", element.container);
  };
  for (const Expr& expr : op.expressions()) expr.each_load(refuse);
  if (op.as<Tasklet>()) refuse(op.as<Tasklet>()->target);
  if (const auto* loop = op.as<While>(); loop && guarded_) {
    // A failed check may be the only way out.
    out_.open("while (true)");
    poll(loop->body);
    settle();
    return loop_body(loop->body);
  }
  const auto reads_array = [](const Expr& expr) {
    return expr.holds([](const Expr& part) { return part.load() && !part.load()->index.empty(); });
  };
  if (guarded_ && std::ranges::any_of(op.expressions(), reads_array)) settle();
  Emitter::statement(op);
}

/// An argument on the host lags behind its copy on the device. A pause is safe only if the loop
/// advances nothing but such copies, or nothing but the caller's own memory.
std::string HostEmitter::pause(const Region& body) const {
  bool writes_argument = false;
  bool writes_copy = false;
  for (const Container& written : body.effects().writes) {
    const bool is_argument = written.root().role() == Container::Role::argument;
    writes_argument = writes_argument || (is_argument && !is_on_device(written));
    writes_copy = writes_copy || (!is_argument && is_on_device(written));
  }
  if (writes_argument && writes_copy) return "interrupted(call)";
  return on_host_ ? "safepoint(call)" : "gpu::safepoint(call)";
}

void HostEmitter::nest(const Op& op) {
  if (on_host_) return Emitter::nest(op);
  const Schedule schedule(op);
  if (schedule.is_kernel()) return launch(op);
  const Nest& nest = *op.as<Nest>();
  if (nest.kind != Nest::Kind::loop) return loops(nest, 0, nullptr);
  if (schedule.kind != Schedule::Kind::graph) return Emitter::nest(op);
  const Names::Scope scope(print_.names);
  out_.open("");
  out_.line("const gpu::Graphs {}(call);", print_.names.fresh("graphs"));
  open_for(nest.dims.front());
  out_.line("if (!triode_gpu_iterate(call)) return;");
  poll(nest.body);
  loop_body(nest.body);
  out_.close();
}

void HostEmitter::launch(const Op& op) {
  const Names::Scope scope(print_.names);
  const std::size_t number = names_.size();
  names_.push_back(
      print_.names.fresh(format("{}_{}{}", Label(op.label()).name, op.as<Nest>()->kind, number)));
  const Kernel kernel =
      KernelEmitter(program_, aliases_, failures_, guarded_).emit(op, names_.back());
  kernels_ += kernel.text;

  std::vector<std::string> arguments;
  if (kernel.uses_context) arguments.emplace_back("triode_gpu_context_of(call)");
  for (const Symbol& symbol : kernel.symbols) arguments.push_back(print_.names(symbol));
  for (const Container& container : kernel.containers)
    arguments.push_back(is_on_device(container) ? print_.names(container)
                                                : print_(Memlet{container}));
  std::string shape = format("gpu::{}({})", kernel.shape, print_.list(kernel.sizes));
  if ((kernel.reduces || kernel.tallies) && kernel.shape != "leaves") shape += ".resident(call)";
  if (kernel.shape == "threads" && !kernel.reduces && !kernel.is_covered)
    shape += ".within(gpu::longest_side)";
  if (!kernel.slabs.empty()) {
    const std::string name = print_.names.fresh("shape");
    out_.open("");
    out_.line("gpu::Shape {} = {};", name, std::exchange(shape, name));
    allocate_slabs(kernel, shape, op.span(), arguments);
  }
  arguments.insert(arguments.begin(), shape);
  out_.line("// {}", names_.back());
  out_.line("if (!gpu::{}(call, {}, {}, {})) return;", kernel.is_covered ? "cover" : "launch",
            number, op.effects().raises ? "true" : "false", join(arguments));
  if (!kernel.slabs.empty()) out_.close();
}

/// A slab that is left null lies in shared memory.
void HostEmitter::allocate_slabs(const Kernel& kernel, const std::string& shape, const Span& span,
                                 std::vector<std::string>& arguments) {
  has_slabs_ = true;
  const auto workers = [&](const Kernel::Slab& slab) {
    return shape + (slab.per_team ? ".teams()" : ".threads()");
  };
  std::vector<std::pair<std::string, std::string>> names;
  for (const Kernel::Slab& slab : kernel.slabs) {
    const std::string data = arguments.emplace_back(print_.names.fresh(slab.local.name()));
    names.emplace_back(data, print_.names.fresh(data + "_storage"));
    out_.line("{}* {} = nullptr;", stored(slab.local.dtype()), data);
    out_.line("Storage {};", names.back().second);
  }
  kernel.shared_bytes == 0
      ? out_.open("")
      : out_.open("if (!{}.take_shared({}))", shape, print_(kernel.shared_bytes));
  out_.line("{} = {}.resident(call);", shape, shape);
  for (const Kernel::Slab& slab : kernel.slabs)
    out_.line("{} = {}.holding({}.0 * {}, {});", shape, shape, size_of(slab.local.dtype()),
              print_(slab.elements, Precedence::unary), workers(slab));
  for (const Kernel::Slab& slab : kernel.slabs) {
    const auto& [data, storage] = names[&slab - kernel.slabs.data()];
    out_.line("{} = gpu::allocate(call, {}, {}, {});", storage, data, workers(slab),
              print_(slab.elements));
    out_.open("if (!{})", data);
    raise("MemoryError", format("the device has no memory for '{}'", slab.local), span, {});
    out_.close();
  }
  out_.close();
}

void HostEmitter::foreign(const Call& call, const Span& span) {
  std::string operands;
  for (const auto* windows : {&call.inputs, &call.outputs}) {
    for (const Window& window : *windows) {
      if (!is_device_routine(call) && is_on_device(window.memlet.container))
        fail(span, "the host cannot reach '{}', which lies on the device", window.memlet.container);
      if (is_device_routine(call)) operands += ", " + operand(window, span);
    }
  }
  if (!is_device_routine(call)) return Emitter::foreign(call, span);
  const auto attribute = [&](const char* key) {
    return quote(call.attributes.contains(key) ? call.attributes.at(key) : "");
  };
  out_.line("if (!gpu::routine(call, {\"\", \"\", {}}, {}, {}{})) return;", position(span),
            attribute("routine"), attribute("text"), operands);
}

void HostEmitter::define_tables() {
  cfamily::Writer out;
  out.open("static const triode_gpu_kernel triode_kernels[] =");
  for (const std::string& name : names_) out.line("TRIODE_KERNEL({}),", name);
  out.line("{}", "{}");
  out.close(";\n");
  out.open("static const triode_gpu_check triode_checks[] =");
  for (const Failure& failure : failures_)
    out.line(
        "{{{}, {}, {}}, {}, {{}}},", quote(failure.exception), quote(failure.message),
        position(failure.span), failure.values.size(),
        join(failure.values, ", ", [](DType type) { return text_of(static_cast<int>(type)); }));
  out.line("{}", "{}");
  out.close(";\n");
  out.open("extern \"C\"");
  out.line("triode_gpu_program triode_gpu{triode_kernels, triode_checks, nullptr};");
  out.close("\n");
  functions_ += out.text();
}

void HostEmitter::function_body(const Region& body) {
  on_host_ = true;
  region(body);
  on_host_ = false;
}

void HostEmitter::call_body(const std::string& invocation) {
  define_tables();
  out_.line("if (!(call = triode_gpu_open(call, &triode_gpu))) return 1;");
  for (const Parameter& parameter : program_.parameters) {
    const auto* array = std::get_if<Container>(&parameter);
    if (array == nullptr || !is_on_device(*array)) continue;
    Sym reach = 1;
    for (int axis = 0; axis < array->rank(); ++axis) {
      const Sym& stride = array->strides()[axis];
      reach = reach +
              (array->shape()[axis] - 1) * (array->layout().order ? stride : max(stride, -stride));
    }
    out_.line("triode_gpu_reach(call, {});", print_(reach * size_of(array->dtype())));
  }
  out_.line("{}", invocation);
  out_.line("triode_gpu_close(call);");
}

}  // namespace triode::cuda
