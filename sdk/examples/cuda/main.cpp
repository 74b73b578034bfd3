// Launches a kernel of its own, and goes on with the result as a device array.

#include <cstdio>
#include <numeric>

#include <triode/cuda_array.hpp>

using namespace triode;

int main() try {
  const Tensor host = Tensor::zeros(DType::f32, {1000});
  std::iota(host.as<float>(), host.as<float>() + host.size(), 0.0F);

  const cuda::Module module(R"(
    __global__ void saxpy(int n, float a, const float* x, float* y) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] += a * x[i];
    })");
  const cuda::Array x = cuda::to_device(host);
  const cuda::Array y = x + 1;
  module.function("saxpy")({.grid = {4}, .block = {256}}, {x.size(), 2.0, x, y});
  std::printf("%g\n", *cuda::to_host(cuda::max(y)).as<float>());
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
