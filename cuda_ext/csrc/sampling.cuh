// Furthest-point sampling. A point's gap is its squared distance to the samples so far, or -1 if it is skipped.
#pragma once

#include "common.cuh"

constexpr float MIN_SQUARED_NORM = 1e-3f;
constexpr int MAX_SAMPLING_THREADS = 512;
constexpr int POINTS_PER_STEP_THREAD = 4;

__device__ inline float initial_gap(Point p) {
  return is_finite(p) && squared_distance(p, Point{0, 0, 0}) >= MIN_SQUARED_NORM ? INFINITY : -1.0f;
}

__device__ inline int first_finite(const Point* xyz, int N) {
  for (int i = 0; i < N; ++i)
    if (is_finite(xyz[i])) return i;
  return 0;
}

// The greatest key has the widest gap, then the lowest index. Zero stands for no point.
__device__ inline Key gap_key(float gap, int index) { return gap < 0 ? 0 : make_key(gap, ~static_cast<unsigned>(index)); }

__device__ inline int index_of(Key key, int otherwise) {
  return key ? static_cast<int>(~static_cast<unsigned>(key)) : otherwise;
}

__device__ inline unsigned warp_max(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(WHOLE_WARP, value);
#else
  for (int step = WARP / 2; step > 0; step /= 2) value = max(value, __shfl_xor_sync(WHOLE_WARP, value, step));
  return value;
#endif
}

__device__ inline Key warp_max(Key key) {
  const unsigned own_high = static_cast<unsigned>(key >> 32), high = warp_max(own_high);
  return static_cast<Key>(high) << 32 | warp_max(own_high == high ? static_cast<unsigned>(key) : 0u);
}

// Gives every thread the block's greatest key. `of_warps` must not be written again before another barrier.
__device__ inline Key block_max(Key key, Key* of_warps) {
  const unsigned lane = threadIdx.x % WARP;
  key = warp_max(key);
  if (lane == 0) of_warps[threadIdx.x / WARP] = key;
  __syncthreads();
  return warp_max(lane < blockDim.x / WARP ? of_warps[lane] : Key{0});
}

// One block samples a whole cloud, holding it in registers, with one barrier for each sample.
template <int POINTS_PER_THREAD>
__global__ void __launch_bounds__(MAX_SAMPLING_THREADS)
    sample_in_registers(const Point* __restrict__ xyz, int N, int npoint, int* __restrict__ idx) {
  __shared__ Key of_warps[2][WARP];
  xyz += static_cast<int64_t>(blockIdx.x) * N;
  idx += static_cast<int64_t>(blockIdx.x) * npoint;

  Point points[POINTS_PER_THREAD];
  float gaps[POINTS_PER_THREAD];
#pragma unroll
  for (int i = 0; i < POINTS_PER_THREAD; ++i) {
    const int index = i * blockDim.x + threadIdx.x;
    points[i] = index < N ? xyz[index] : Point{0, 0, 0};
    gaps[i] = initial_gap(points[i]);
  }

  int latest = first_finite(xyz, N);
  for (int sample = 0; sample < npoint; ++sample) {
    if (threadIdx.x == 0) idx[sample] = latest;
    const Point chosen = xyz[latest];
    float widest = -1;
    int furthest = 0;
#pragma unroll
    for (int i = 0; i < POINTS_PER_THREAD; ++i) {
      gaps[i] = fminf(gaps[i], squared_distance(points[i], chosen));
      if (gaps[i] > widest) widest = gaps[i], furthest = i;
    }
    latest = index_of(block_max(gap_key(widest, furthest * blockDim.x + threadIdx.x), of_warps[sample % 2]), latest);
  }
}

// One launch for each sample spreads a large cloud over the whole GPU. `winners` (B, npoint) starts as zeros.
__global__ void sample_one_step(const Point* __restrict__ xyz, int N, int npoint, int sample, float* __restrict__ gaps,
                                Key* winners, int* idx) {
  __shared__ Key of_warps[WARP];
  const unsigned parts = static_cast<unsigned>(ceil_div(N, BLOCK * POINTS_PER_STEP_THREAD)), part = blockIdx.x % parts;
  const int64_t cloud = blockIdx.x / parts;
  xyz += cloud * N, gaps += cloud * N, winners += cloud * npoint, idx += cloud * npoint;

  const int latest = sample == 0 ? first_finite(xyz, N) : index_of(winners[sample - 1], idx[0]);
  if (part == 0 && threadIdx.x == 0) idx[sample] = latest;
  const Point chosen = xyz[latest];
  Key best = 0;
#pragma unroll
  for (int i = 0; i < POINTS_PER_STEP_THREAD; ++i) {
    const int index = (part * POINTS_PER_STEP_THREAD + i) * BLOCK + threadIdx.x;
    if (index < N) {
      const Point point = xyz[index];
      const float gap = fminf(sample == 0 ? initial_gap(point) : gaps[index], squared_distance(point, chosen));
      gaps[index] = gap;
      best = max(best, gap_key(gap, index));
    }
  }
  best = block_max(best, of_warps);
  if (threadIdx.x == 0) atomicMax(&winners[sample], best);
}

// `gaps` (B, N) and `winners` (B, npoint) are scratch space.
EXPORT cudaError_t furthest_point_sample(int device, cudaStream_t stream, int B, int N, int npoint, const Point* xyz,
                                         float* gaps, Key* winners, int* idx) {
  CHECKED(cudaSetDevice(device));
  const auto threads = [N](int points_per_thread) { return static_cast<int>(ceil_div(N, points_per_thread * WARP)) * WARP; };
  if (N <= 4 * MAX_SAMPLING_THREADS) return launch(sample_in_registers<4>, B, threads(4), stream, xyz, N, npoint, idx);
  if (N <= 16 * MAX_SAMPLING_THREADS)
    return launch(sample_in_registers<16>, B, threads(16), stream, xyz, N, npoint, idx);

  CHECKED(cudaMemsetAsync(winners, 0, sizeof(Key) * B * npoint, stream));
  const int64_t blocks = B * ceil_div(N, BLOCK * POINTS_PER_STEP_THREAD);
  for (int sample = 0; sample < npoint; ++sample)
    CHECKED(launch(sample_one_step, blocks, BLOCK, stream, xyz, N, npoint, sample, gaps, winners, idx));
  return cudaSuccess;
}
