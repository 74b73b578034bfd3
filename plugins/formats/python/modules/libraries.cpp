#include "libraries.hpp"

#include <set>
#include <sstream>

namespace triode::python::libraries {
namespace {

std::set<std::string> words(const char* text) {
  std::istringstream stream(text);
  std::set<std::string> found;
  for (std::string word; stream >> word;) found.insert(word);
  return found;
}

}  // namespace

std::string first_name(const std::string& qualified) {
  return qualified.substr(0, qualified.find('.'));
}

std::string last_name(const std::string& qualified) {
  return qualified.substr(qualified.rfind('.') + 1);
}

bool is_familiar(const std::string& qualified) {
  static const auto known = words(
      "PIL argparse atexit bisect builtins cProfile cmath collections contextlib copy csv dace "
      "dataclasses datetime functools gc h5py heapq imageio io itertools json logging math "
      "matplotlib mpl_toolkits numpy operator os pandas pathlib pickle plotly pprint pylab pytest "
      "random scipy seaborn statistics sys time timeit tqdm triode typing unittest warnings");
  return known.contains(first_name(qualified));
}

bool acts_on_arguments(const std::string& qualified) {
  static const auto reporting = words("assert_allclose print save savetxt savez");
  return !is_familiar(qualified) && !reporting.contains(last_name(qualified));
}

bool is_method_of_type(const std::string& qualified) {
  static const auto types = words("builtins.dict builtins.list builtins.set numpy.ndarray");
  return types.contains(qualified.substr(0, qualified.rfind('.')));
}

bool changes_self(const std::string& method) {
  static const auto known = words(
      "__delitem__ __iadd__ __imul__ __isub__ __itruediv__ __next__ __setitem__ add append "
      "appendleft byteswap clear difference_update discard extend extendleft fill insert "
      "intersection_update partition pop popitem popleft put remove resize reverse rotate send "
      "setdefault setfield sort update");
  return known.contains(method);
}

bool changes_first_argument(const std::string& function) {
  static const auto known = words(
      "at copyto delitem fill_diagonal heapify heappop heappush heappushpop heapreplace iadd "
      "iconcat imul insort insort_left insort_right isub itruediv place put put_along_axis "
      "putmask read_direct readinto setitem shuffle");
  return known.contains(function);
}

bool is_output(const std::string& keyword) { return keyword == "out" || keyword == "output"; }

bool allows_overwriting(const std::string& function, const std::string& keyword) {
  return keyword.starts_with("overwrite_") || (function == "nan_to_num" && keyword == "copy");
}

std::optional<std::size_t> output_position(const std::string& function) {
  static const auto unary = words(
      "abs absolute arccos arccosh arcsin arcsinh arctan arctanh cbrt ceil conj conjugate cos cosh "
      "deg2rad degrees exp exp2 expm1 fabs floor invert isfinite isinf isnan log log10 log1p log2 "
      "logical_not negative positive rad2deg radians reciprocal rint sign sin sinh sqrt square tan "
      "tanh trunc");
  static const auto binary = words(
      "add arctan2 argmax argmin around bitwise_and bitwise_or bitwise_xor concatenate copysign "
      "divide dot equal float_power floor_divide fmax fmin fmod greater greater_equal hypot "
      "left_shift less less_equal logaddexp logical_and logical_or logical_xor matmul max maximum "
      "min minimum mod multiply not_equal outer pow power remainder right_shift round stack "
      "subtract true_divide");
  static const auto ternary =
      words("accumulate clip cumprod cumsum mean prod reduce std sum take var");
  if (unary.contains(function)) return 1;
  if (binary.contains(function)) return 2;
  return ternary.contains(function) ? std::optional<std::size_t>(3) : std::nullopt;
}

bool returns_view(const std::string& qualified) {
  static const auto known = words(
      "__getitem__ array_split as_strided asanyarray asarray ascontiguousarray asfortranarray "
      "asmatrix atleast_1d atleast_2d atleast_3d broadcast_arrays broadcast_to cast choice diag "
      "diagonal dsplit einsum expand_dims flip fliplr flipud frombuffer get getitem hsplit imag "
      "matrix_transpose memoryview moveaxis ndarray nditer next permute_dims pop popitem popleft "
      "ravel real require reshape rollaxis rot90 setdefault sliding_window_view split squeeze "
      "swapaxes transpose trim_zeros unstack view vsplit");
  return known.contains(last_name(qualified)) || !is_familiar(qualified) ||
         first_name(qualified) == "operator" || qualified == "builtins.min" ||
         qualified == "builtins.max";
}

bool returns_second_argument(const std::string& function) {
  static const auto known = words("get next pop setdefault sum");
  return known.contains(function);
}

bool returns_container(const std::string& function) {
  static const auto known =
      words("OrderedDict deque dict frozenset items keys list set sorted tuple values");
  return known.contains(function);
}

bool returns_iterator(const std::string& qualified) {
  static const auto known = words("enumerate filter iter map reversed zip");
  return first_name(qualified) == "itertools" || known.contains(last_name(qualified));
}

bool keeps_arguments(const std::string& function) {
  static const auto known = words(
      "SimpleNamespace __call__ cache classmethod custom_vjp field frompyfunc grad implements jit "
      "lru_cache njit partial program property staticmethod update_wrapper value_and_grad "
      "vectorize wraps");
  return known.contains(function);
}

bool calls_arguments(const std::string& function) {
  static const auto others =
      words("callable getsource id isinstance issubclass print register repr signal signature str");
  return !others.contains(function) && !keeps_arguments(function) && !changes_self(function) &&
         !returns_container(function);
}

bool makes_generator(const std::string& qualified) {
  static const auto known = words("Generator MT19937 PCG64 Random RandomState default_rng");
  return (qualified.starts_with("numpy.random.") || qualified.starts_with("random.")) &&
         known.contains(last_name(qualified));
}

std::optional<std::string> shared_stream(const std::string& qualified) {
  static const auto of_scipy = words("rand random random_array rvs");
  if (makes_generator(qualified)) return std::nullopt;
  if (qualified.starts_with("random.")) return "random";
  const bool is_numpys =
      qualified.starts_with("numpy.random.") ||
      (qualified.starts_with("scipy.") && of_scipy.contains(last_name(qualified)));
  return is_numpys ? std::optional("numpy") : std::nullopt;
}

bool is_description(const std::string& attribute) {
  static const auto known = words("dtype itemsize nbytes ndim shape size strides");
  return known.contains(attribute);
}

}  // namespace triode::python::libraries
