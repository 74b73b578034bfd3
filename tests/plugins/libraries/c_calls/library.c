// Functions for test_c_calls.py to call.

#include <stdint.h>

static double* kept;
static int calls;

double mixed(int8_t a, float b, uint16_t c, double d, int64_t e) { return a + b + c + d + e; }
int8_t narrow(int x) { return (int8_t)x; }
uint64_t widest(void) { return UINT64_MAX; }
float halve(float x) { return x / 2; }
int count_calls(void) { return ++calls; }
void reset(void) { calls = 0; }

void scale(double* x, long n, double factor) {
  for (long k = 0; k < n; ++k) x[k] *= factor;
}

void split(double x, int* whole, double* rest) { *whole = (int)x, *rest = x - (int)x; }
int is_null(const void* pointer) { return pointer == 0; }
void* handle(int wanted) { return wanted ? &calls : 0; }
void keep(double* x) { kept = x; }
void double_what_is_kept(void) { kept[0] *= 2; }
