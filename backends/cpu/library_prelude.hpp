// What stands between an exported library's typed entry point and triode_main.

namespace triode::kernel::exported {

inline int refuse(triode_error* error, const char* message, const char* exception = "ValueError") {
  if (error == nullptr) return 1;
  *error = {"", "", "", 0};
  __builtin_snprintf(error->exception, sizeof error->exception, "%s", exception);
  __builtin_snprintf(error->message, sizeof error->message, "%s", message);
  return 1;
}

/// Judged by the first and last byte of each.
struct Bounds {
  i64 low, high;

  Bounds(const triode_argument& array, int rank, i64 width)
      : low(reinterpret_cast<i64>(array.data)), high(low + width) {
    for (int axis = 0; axis < rank; ++axis) {
      if (array.shape[axis] == 0) {
        low = high = 0;
        return;
      }
      const i64 reach = (array.shape[axis] - 1) * array.strides[axis] * width;
      (reach < 0 ? low : high) += reach;
    }
  }

  bool meets(const Bounds& other) const { return low < other.high && other.low < high; }
};

template <class T>
T load(const triode_value& value) {
  return *static_cast<const T*>(value.data);
}

/// Returns the length, as snprintf does.
inline int show(char* text, i64 room, const triode_value& value) {
  const auto print = [&](const char* pattern, auto... numbers) {
    return __builtin_snprintf(text, room, pattern, numbers...);
  };
  switch (value.dtype) {
    case 0: return print("%s", load<u8>(value) != 0 ? "True" : "False");
    case 1: return print("%d", load<i8>(value));
    case 2: return print("%d", load<i16>(value));
    case 3: return print("%d", load<i32>(value));
    case 4: return print("%ld", load<i64>(value));
    case 5: return print("%u", load<u8>(value));
    case 6: return print("%u", load<u16>(value));
    case 7: return print("%u", load<u32>(value));
    case 8: return print("%lu", load<u64>(value));
    case 9: return print("%g", load<f32>(value));
    case 10: return print("%.15g", load<f64>(value));
    case 11: return print("(%g%+gj)", load<c64>(value).re, load<c64>(value).im);
    case 13: return print("%g", half::value(load<u16>(value)));
    default: return print("(%.15g%+.15gj)", load<c128>(value).re, load<c128>(value).im);
  }
}

inline void describe(triode_error& error, const triode_failure& failure, int count,
                     const triode_value* values) {
  error = {"", "", failure.file, failure.line};
  __builtin_snprintf(error.exception, sizeof error.exception, "%s", failure.exception);
  char* text = error.message;
  const char* const last = text + sizeof error.message - 1;
  const bool has_values = count > 0;
  for (const char* next = failure.message; *next != '\0' && text < last; ++next) {
    if (next[0] == '{' && next[1] == '}' && count-- > 0) {
      text += min<i64>(show(text, last + 1 - text, *values++), last - text);
      ++next;
    } else {
      *text++ = *next;
      if (has_values && (*next == '{' || *next == '}') && next[1] == *next) ++next;
    }
  }
}

template <class Field>
void hold(Field& field, const triode_value& value) {
  field.data = static_cast<decltype(field.data)>(const_cast<void*>(value.data));
  if constexpr (requires { field.shape; }) {
    __builtin_memcpy(field.shape, value.shape, sizeof field.shape);
    __builtin_memcpy(field.strides, value.strides, sizeof field.strides);
  }
  triode_retain(field.storage = value.storage);
}

/// Runs the program, and calls keep(position, is_array, value) for each thing that it returns.
template <class Keep>
int invoke(const triode_argument* arguments, triode_error* error, Keep keep) {
  constexpr int none = 0, array = 3;
  struct Call : triode_call {
    triode_error* error;
    Keep keep;
    int position;
  };
  const auto on_result = [](triode_call* call, int kind, int, const triode_value* value) {
    Call& self = *static_cast<Call*>(call);
    if (value != nullptr) self.keep(self.position, kind == array, *value);
    if (value != nullptr || kind == none) ++self.position;
  };
  const auto on_failure = [](triode_call* call, const triode_failure* failure, int count,
                             const triode_value* values) {
    if (triode_error* into = static_cast<Call*>(call)->error)
      describe(*into, *failure, count, values);
  };
  Call call{{on_result, on_failure, 0, triode_interrupt()}, error, keep, 0};
  return triode_best_main()(&call, arguments) != 0 ? call.failed
                                                   : refuse(error, "the sizes do not fit");
}

}  // namespace triode::kernel::exported
