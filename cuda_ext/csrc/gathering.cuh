// Gathers and their transposes, between points (B, C, N) and places (B, C, M).
#pragma once

#include "common.cuh"

constexpr int CHANNELS_PER_THREAD = 8;

// A thread reads the indices and weights of one place once, for several channels. A warp's places are adjacent.
// CORNERS is 1 with no weights, or 3 with them. TRANSPOSED adds from places to points, which start as zeros.
template <int CORNERS, bool TRANSPOSED>
__global__ void move_features(const float* __restrict__ source, const int* __restrict__ idx,
                              const float* __restrict__ weight, int C, int N, int64_t M, float* __restrict__ target) {
  const unsigned parts = static_cast<unsigned>(ceil_div(M, BLOCK));
  const unsigned groups = static_cast<unsigned>(ceil_div(C, CHANNELS_PER_THREAD));
  const int64_t place = static_cast<int64_t>(blockIdx.x % parts) * BLOCK + threadIdx.x;
  const int first_channel = blockIdx.x / parts % groups * CHANNELS_PER_THREAD;
  const int64_t cloud = blockIdx.x / parts / groups;
  if (place >= M) return;

  unsigned points[CORNERS];
  float weights[CORNERS];
#pragma unroll
  for (int corner = 0; corner < CORNERS; ++corner) {
    const int64_t entry = (cloud * M + place) * CORNERS + corner;
    // Python has checked the indices, except in a CUDA graph.
    points[corner] = min(static_cast<unsigned>(idx[entry]), static_cast<unsigned>(N - 1));
    weights[corner] = CORNERS == 1 ? 1.0f : weight[entry];
  }

#pragma unroll
  for (int i = 0; i < CHANNELS_PER_THREAD; ++i) {
    if (first_channel + i >= C) break;
    const int64_t row = cloud * C + first_channel + i;
    if constexpr (TRANSPOSED) {
      const float value = source[row * M + place];
#pragma unroll
      for (int corner = 0; corner < CORNERS; ++corner)
        atomicAdd(&target[row * N + points[corner]], __fmul_rn(value, weights[corner]));
    } else {
      float sum = __fmul_rn(source[row * N + points[0]], weights[0]);
#pragma unroll
      for (int corner = 1; corner < CORNERS; ++corner)
        sum = __fadd_rn(sum, __fmul_rn(source[row * N + points[corner]], weights[corner]));
      target[row * M + place] = sum;
    }
  }
}

template <bool TRANSPOSED>
cudaError_t launch_move(cudaStream_t stream, int B, int C, int N, int64_t M, const float* source, const int* idx,
                        const float* weight, float* target) {
  const int64_t blocks = B * ceil_div(C, CHANNELS_PER_THREAD) * ceil_div(M, BLOCK);
  const auto kernel = weight ? &move_features<3, TRANSPOSED> : &move_features<1, TRANSPOSED>;
  return launch(kernel, blocks, BLOCK, stream, source, idx, weight, C, N, M, target);
}

// `weight` is null with `idx` (B, M), and otherwise both are (B, M, 3).
EXPORT cudaError_t gather(int device, cudaStream_t stream, int B, int C, int N, int64_t M, const float* features,
                          const int* idx, const float* weight, float* values) {
  CHECKED(cudaSetDevice(device));
  return launch_move<false>(stream, B, C, N, M, features, idx, weight, values);
}

EXPORT cudaError_t scatter(int device, cudaStream_t stream, int B, int C, int N, int64_t M, const float* values,
                           const int* idx, const float* weight, float* sums) {
  CHECKED(cudaSetDevice(device));
  CHECKED(cudaMemsetAsync(sums, 0, sizeof(float) * B * C * N, stream));
  return launch_move<true>(stream, B, C, N, M, values, idx, weight, sums);
}
