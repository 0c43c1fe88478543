// What the kernels share. They use no header of PyTorch's, so one build serves every PyTorch and Python.
//
// Each exported function takes a device number, a stream, and contiguous arrays that are not empty. It returns a
// cudaError_t. Results are those of vg3d_core/ops/reference.py, to the last bit.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <cstdint>

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

#define CHECKED(call)                       \
  do {                                      \
    const cudaError_t status = (call);      \
    if (status != cudaSuccess) return status; \
  } while (false)

constexpr int WARP = 32;
constexpr int BLOCK = 256;
constexpr unsigned WHOLE_WARP = 0xffffffffu;

// A squared distance in the high half and a tie-breaker in the low half. Floats that are not negative sort as their bits.
using Key = unsigned long long;

__host__ __device__ inline int64_t ceil_div(int64_t count, int64_t size) { return (count + size - 1) / size; }

template <typename... Parameters, typename... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), int64_t blocks, int threads, cudaStream_t stream,
                   Arguments... arguments) {
  if (blocks > INT32_MAX) return cudaErrorInvalidConfiguration;
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(static_cast<unsigned>(blocks));
  config.blockDim = dim3(threads);
  config.stream = stream;
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

struct Point {
  float x, y, z;
};

__device__ inline bool is_finite(Point p) { return (p.x - p.x) + (p.y - p.y) + (p.z - p.z) == 0; }

// The intrinsics are never fused, so this rounds as the reference does.
__device__ inline float squared_distance(Point a, Point b) {
  const float x = a.x - b.x, y = a.y - b.y, z = a.z - b.z;
  return __fadd_rn(__fadd_rn(__fmul_rn(x, x), __fmul_rn(y, y)), __fmul_rn(z, z));
}

__device__ inline Key make_key(float distance, unsigned tie_breaker) {
  return static_cast<Key>(__float_as_uint(distance)) << 32 | tie_breaker;
}

__device__ inline int64_t thread_number() { return static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x; }

// Calls visit(point, index) on the first `count` points, in order. The whole block must call it, with one `count`.
template <typename Visit>
__device__ inline void for_each_point(const Point* xyz, int count, Visit visit) {
  __shared__ float4 tile[BLOCK];
  for (int start = 0; start < count; start += BLOCK) {
    const int filled = min(BLOCK, count - start), own = threadIdx.x;
    if (own < filled) tile[own] = make_float4(xyz[start + own].x, xyz[start + own].y, xyz[start + own].z, 0);
    __syncthreads();
#pragma unroll 4
    for (int i = 0; i < filled; ++i) visit(Point{tile[i].x, tile[i].y, tile[i].z}, start + i);
    __syncthreads();
  }
}
