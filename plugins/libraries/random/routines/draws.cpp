// The routine "draw", which fills an array in row-major order. Its text names a distribution.

#include "draws.hpp"

#include <unordered_map>

#include "distributions.hpp"

namespace triode_draws {
namespace {

using triode::runtime::Operands;
using triode::runtime::stack_item;
using triode::runtime::stack_size;

template <class T>
constexpr char letter_of = std::is_same_v<T, float>    ? 'f'
                           : std::is_same_v<T, double> ? 'd'
                           : std::is_same_v<T, Int>    ? 'i'
                                                       : 'u';
template <class T>
constexpr char letter_of<Vector<T>> = letter_of<std::remove_const_t<T>> - 'a' + 'A';

/// A row of an operand. One without axes is the same throughout.
template <class T>
struct Row {
  T* data;
  Int stride;

  Row(const triode_value& array, Int row)
      : data(stack_item<T>(array, 1, row)),
        stride(array.rank == 0 ? 0 : array.strides[array.rank - 1]) {}
  T& operator[](Int k) const { return data[k * stride]; }
};

Int row_length(const triode_value& array) {
  return array.rank == 0 ? 1 : array.shape[array.rank - 1];
}

template <class Result, class... Parameters, class Draw>
void fill_elements(Operands operands, const Draw& draw) {
  const triode_value& result = operands.back();
  const Int length = row_length(result);
  for (Int row = 0, rows = length > 0 ? stack_size(result, 1) : 0; row < rows; ++row) {
    const Row<Result> values(result, row);
    const auto fill_row = [&](const auto&... given) {
      for (Int k = 0; k < length; ++k) values[k] = draw(given[k]...);
    };
    [&]<std::size_t... k>(std::index_sequence<k...>) {
      fill_row(Row<const Parameters>(operands[k], row)...);
    }
    (std::index_sequence_for<Parameters...>());
  }
}

template <class T>
T operand_for(const triode_value& array, Int row) {
  if constexpr (std::is_class_v<T>) {
    return T(array, row);
  } else {
    return *stack_item<T>(array, 0, row);
  }
}

struct Distribution {
  std::string operands;
  void (*fill)(const Stream&, Operands);
};

template <auto draw, class Result, class... Parameters>
Distribution described(Result (*)(const Stream&, Parameters...)) {
  return {{letter_of<Parameters>..., letter_of<Result>}, [](const Stream& s, Operands operands) {
            fill_elements<Result, Parameters...>(
                operands, [s](Parameters... given) { return draw(s, given...); });
          }};
}

/// For one that draws a whole row at a time.
template <auto draw, class... Parts>
Distribution described(void (*)(const Stream&, Parts...)) {
  return {{letter_of<Parts>...}, [](const Stream& s, Operands operands) {
            for (Int row = 0, rows = stack_size(operands.back(), 1); row < rows; ++row) {
              [&]<std::size_t... k>(std::index_sequence<k...>) {
                draw(s, operand_for<Parts>(operands[k], row)...);
              }
              (std::index_sequence_for<Parts...>());
            }
          }};
}

template <auto draw>
Distribution of() {
  return described<draw>(draw);
}

/// Null unless its elements are adjacent, in row-major order.
double* adjacent_elements(const triode_value& array) {
  Int stride = 1;
  for (int axis = array.rank - 1; axis >= 0; stride *= array.shape[axis--])
    if (array.shape[axis] > 1 && array.strides[axis] != stride) return nullptr;
  return stack_item<double>(array, array.rank, 0);
}

/// Many draws from one stream, whose kind is tested for once. PCG's state then stays in registers.
template <double draw(const Stream&)>
void fill_standard(const Stream& s, Operands operands) {
  double* values = adjacent_elements(operands.back());
  const Int count = stack_size(operands.back(), 0);
  if (values && s.is_twister && draw == uniform) return fill_uniform(s, values, count);
  if (values && s.is_twister && s.is_legacy && draw == normal)
    return fill_polar_normal(s, values, count);
  if (s.is_twister || s.is_legacy) return fill_elements<double>(operands, [s] { return draw(s); });
  fill_elements<double>(operands, [known = Stream(s.lcg, s.cursor)] { return draw(known); });
}

/// Integers of few bits, several of which are cut from one word. What is left of it is dropped.
template <int width>
void fill_narrow(const Stream& s, Operands operands) {
  using Bits = std::conditional_t<width == 16, std::uint16_t, std::uint8_t>;
  Word word = 0;
  int left = 0;
  const auto next = [&] {
    word = left == 0 ? s.next32() : word >> width;
    left = (left == 0 ? 32 : left) - width;
    return Bits(word & ((1U << width) - 1));
  };
  fill_elements<Long, Long>(operands, [&](Long most) -> Long {
    if (most == 0 || width == 1) return most == 0 ? 0 : next();
    if (!s.is_legacy) return scaled<Word>(Bits(most), next);
    while (true)
      if (const Long value = next() & (~Long(0) >> __builtin_clzl(most)); value <= most)
        return value;
  });
}

const std::unordered_map<std::string_view, Distribution> distributions{
    {"uniform", {"d", fill_standard<uniform>}},
    {"normal", {"d", fill_standard<normal>}},
    {"exponential", {"d", fill_standard<exponential>}},
    {"bounded1", {"uu", fill_narrow<1>}},
    {"bounded8", {"uu", fill_narrow<8>}},
    {"bounded16", {"uu", fill_narrow<16>}},
// clang-format off
#define TRIODE_NAMED(draw) {#draw, of<draw>()}
    TRIODE_NAMED(beta), TRIODE_NAMED(binomial), TRIODE_NAMED(bounded), TRIODE_NAMED(cauchy),
    TRIODE_NAMED(chi_square), TRIODE_NAMED(dirichlet), TRIODE_NAMED(exponential32),
    TRIODE_NAMED(fisher), TRIODE_NAMED(gamma), TRIODE_NAMED(gamma32), TRIODE_NAMED(geometric),
    TRIODE_NAMED(gumbel), TRIODE_NAMED(hypergeometric), TRIODE_NAMED(inverted_exponential),
    TRIODE_NAMED(inverted_exponential32), TRIODE_NAMED(laplace), TRIODE_NAMED(logarithmic),
    TRIODE_NAMED(logistic), TRIODE_NAMED(lognormal), TRIODE_NAMED(multinomial),
    TRIODE_NAMED(negative_binomial), TRIODE_NAMED(normal32), TRIODE_NAMED(pareto),
    TRIODE_NAMED(permutation), TRIODE_NAMED(poisson), TRIODE_NAMED(power),
    TRIODE_NAMED(python_below), TRIODE_NAMED(python_bits), TRIODE_NAMED(python_permutation),
    TRIODE_NAMED(python_subset), TRIODE_NAMED(rayleigh), TRIODE_NAMED(student),
    TRIODE_NAMED(subset), TRIODE_NAMED(triangular), TRIODE_NAMED(uniform32),
    TRIODE_NAMED(von_mises), TRIODE_NAMED(wald), TRIODE_NAMED(weibull), TRIODE_NAMED(weighted),
    TRIODE_NAMED(weighted_subset), TRIODE_NAMED(zipf), TRIODE_NAMED(earlier_binomial),
    TRIODE_NAMED(earlier_multinomial), TRIODE_NAMED(earlier_zipf),
#undef TRIODE_NAMED
    // clang-format on
};

template <class T>
T* words_of(const triode_value& array) {
  return stack_item<T>(array, 1, 0);
}

/// The operands are the state, the parameters, the state again and the result.
void draw_into(std::string_view name, Operands operands) {
  const Distribution& distribution = distributions.at(name);
  const std::size_t parameters = distribution.operands.size() - 1;
  const std::size_t state = (operands.size() - parameters - 1) / 2;
  Word* cursor = words_of<Word>(operands[1]);
  Long* spare = state == 3 ? words_of<Long>(operands[2]) : nullptr;
  Stream stream = operands[0].dtype == triode::runtime::u32
                      ? Stream(words_of<Word>(operands[0]), cursor, spare)
                      : Stream(words_of<Long>(operands[0]), cursor, spare);
  stream.is_legacy = spare != nullptr;
  triode_value own[4];
  *std::copy_n(&operands[state], parameters, own) = operands.back();
  distribution.fill(stream, {own, parameters + 1});
}

}  // namespace
}  // namespace triode_draws

TRIODE_ROUTINE(triode_draw, triode_draws::draw_into)

const char* triode_operands_of_draw(const char* distribution) {
  const auto found = triode_draws::distributions.find(distribution);
  return found == triode_draws::distributions.end() ? nullptr : found->second.operands.c_str();
}
