// np.errstate and np.seterr, which choose the floating-point errors that raise.
//
// The choice is made when tracing. Compiled code gives no warnings and cannot call a handler, so
// 'warn' and 'print' are 'ignore', and 'call' and 'log' are 'raise'.

#include <array>

#include "float_errors.hpp"

namespace triode::numpy {
namespace {

constexpr std::array<std::pair<const char*, bool FloatErrors::*>, 4> fields{
    {{"divide", &FloatErrors::divide},
     {"over", &FloatErrors::over},
     {"under", &FloatErrors::under},
     {"invalid", &FloatErrors::invalid}}};

/// What np.seterr returns for one error. It is no string, since which one is not known.
struct SavedMode final : Object {
  SavedMode(bool raised, bool handled) : raises(raised), handler(handled) {}
  std::string describe() const override { return "a mode that only np.seterr can use"; }

  bool raises;
  bool handler;
};

bool raises(Tracer& t, const Value& mode) {
  if (const auto* saved = mode.as<SavedMode>()) {
    t.float_errors.handler = saved->handler;
    return saved->raises;
  }
  if (!mode.as<std::string>()) t.raise("TypeError", "an error mode must be a string or None");
  const std::string& name = *mode.as<std::string>();
  if (name == "ignore" || name == "warn" || name == "print") return false;
  if (name == "call" || name == "log")
    t.float_errors.handler = true;
  else if (name != "raise")
    t.raise("ValueError", format("invalid error mode '{}'", name));
  return true;
}

/// Arguments: all, and then one for each field.
Value choose(Tracer& t, Args a) {
  for (std::size_t k = 0; k < fields.size(); ++k)
    if (const Value& mode = a[k + 1].is_none() ? a[0] : a[k + 1]; !mode.is_none())
      t.float_errors.*fields[k].second = raises(t, mode);
  return {};
}

Value seterr(Tracer& t, Args a) {
  const FloatErrors before = t.float_errors;
  choose(t, a);
  if (t.float_errors != before && !t.is_certain())
    t.refuse(
        "np.seterr cannot be compiled in a loop or under a condition on data; use 'with "
        "np.errstate(...)'");
  CallArguments saved;
  for (const auto& [name, field] : fields)
    saved.keywords.emplace_back(
        name, std::shared_ptr<Object>(std::make_shared<SavedMode>(before.*field, before.handler)));
  return t.call(Builtin{"builtins.dict"}, std::move(saved));
}

}  // namespace

void define_errstate(Table& table) {
  const std::string modes = "all=None, divide=None, over=None, under=None, invalid=None";
  table["seterr"] = Native{modes, seterr};
  // The `with` statement calls this, and restores the state afterwards.
  table["errstate.__enter__"] = Native{"*, " + modes + ", call=None", choose};
  table["errstate"] = Native{
      "**modes", [](Tracer& t, Args) -> Value {
        t.refuse("np.errstate can be compiled only where it is written in a 'with' statement");
      }};
  table["_is_watching"] =
      Native{"", [](Tracer& t, Args) { return Value::boolean(Sym::truth(t.float_errors.any())); }};
}

}  // namespace triode::numpy
