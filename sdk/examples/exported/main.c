// Calls a NumPy function from C. At run time it needs libsmooth.so and Triode's runtime: no Python,
// no compiler and no plugin.

#include <math.h>
#include <stdio.h>

#include "libsmooth.h"

static void show_smoothed(const double* signal, int64_t length) {
  smooth_result result;
  triode_error error;
  if (smooth_run(length, signal, 0.5, &result, &error) != 0) {
    printf("%s: %s\n", error.exception, error.message);
    return;
  }
  for (int64_t i = 0; i < result.value_0.shape[0]; ++i)
    printf("%g ", result.value_0.data[i * result.value_0.strides[0]]);
  printf("peak %g\n", result.value_1);
  smooth_free(&result);
}

int main(void) {
  triode_set_threads(2);  // By default it uses every core.
  double signal[] = {0, 4, 0, 8, 0, 4};
  show_smoothed(signal, 6);
  show_smoothed(signal, 1);
  signal[2] = NAN;
  show_smoothed(signal, 6);
  return 0;
}
