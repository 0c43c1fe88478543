// Ball query and nearest neighbours. A NaN distance fails every comparison, so such points are never found.
#pragma once

#include "common.cuh"

constexpr int LOADS_IN_FLIGHT = 4;
constexpr int FEW_NEIGHBOURS = 3;
constexpr Key NOTHING = Key{0x7f800000} << 32;  // Distance Inf, index 0.

// A lane's squared distances to its share of the next LOADS_IN_FLIGHT * WARP points. Inf past the end.
__device__ inline void next_distances(const Point* xyz, int N, int first, Point centre, float* distances) {
#pragma unroll
  for (int i = 0; i < LOADS_IN_FLIGHT; ++i) {
    const int index = first + i * WARP;
    const float distance = squared_distance(xyz[min(index, N - 1)], centre);
    distances[i] = index < N ? fminf(distance, INFINITY) : INFINITY;
  }
}

// One warp for each centre. A vote tells each hit how many come before it.
__global__ void query_balls(const Point* __restrict__ xyz, const Point* __restrict__ centres, int B, int N, int M,
                            float squared_radius, int nsample, int* __restrict__ idx) {
  const int64_t row = thread_number() / WARP;
  if (row >= static_cast<int64_t>(B) * M) return;
  const int lane = threadIdx.x % WARP;
  const Point centre = centres[row];
  xyz += row / M * N, idx += row * nsample;

  int found = 0, first_hit = 0;
  for (int start = 0; start < N && found < nsample; start += LOADS_IN_FLIGHT * WARP) {
    float distances[LOADS_IN_FLIGHT];
    next_distances(xyz, N, start + lane, centre, distances);
#pragma unroll
    for (int i = 0; i < LOADS_IN_FLIGHT; ++i) {
      const bool is_hit = distances[i] < squared_radius;
      const unsigned hits = __ballot_sync(WHOLE_WARP, is_hit);
      if (found == 0 && hits) first_hit = start + i * WARP + __ffs(hits) - 1;
      const int rank = found + __popc(hits & ((1u << lane) - 1));
      if (is_hit && rank < nsample) idx[rank] = start + i * WARP + lane;
      found += __popc(hits);
    }
  }
  for (int rank = found + lane; rank < nsample; rank += WARP) idx[rank] = first_hit;
}

// One thread for each centre, with k <= FEW_NEIGHBOURS in registers.
__global__ void find_few_nearest(const Point* __restrict__ xyz, const Point* __restrict__ centres, int N, int M, int k,
                                 float* __restrict__ distances, int* __restrict__ idx) {
  const unsigned parts = static_cast<unsigned>(ceil_div(M, BLOCK));
  const int64_t cloud = blockIdx.x / parts;
  const int own = blockIdx.x % parts * BLOCK + threadIdx.x;
  const int64_t row = cloud * M + min(own, M - 1);
  const Point centre = centres[row];

  float nearest[FEW_NEIGHBOURS] = {INFINITY, INFINITY, INFINITY};
  int indices[FEW_NEIGHBOURS] = {};
  for_each_point(xyz + cloud * N, N, [&](Point point, int index) {
    const float distance = squared_distance(point, centre);
    if (!(distance < nearest[FEW_NEIGHBOURS - 1])) return;
#pragma unroll
    for (int rank = FEW_NEIGHBOURS - 1; rank >= 0; --rank) {
      if (distance < nearest[rank]) {
        if (rank + 1 < FEW_NEIGHBOURS) nearest[rank + 1] = nearest[rank], indices[rank + 1] = indices[rank];
        nearest[rank] = distance, indices[rank] = index;
      }
    }
  });
#pragma unroll
  for (int rank = 0; rank < FEW_NEIGHBOURS; ++rank)
    if (own < M && rank < k) distances[row * k + rank] = __fsqrt_rn(nearest[rank]), idx[row * k + rank] = indices[rank];
}

// One warp for each centre. Its lanes hold the least keys in order; each pass over the cloud finds the next 32.
__global__ void find_nearest(const Point* __restrict__ xyz, const Point* __restrict__ centres, int B, int N, int M,
                             int k, float* __restrict__ distances, int* __restrict__ idx) {
  const int64_t row = thread_number() / WARP;
  if (row >= static_cast<int64_t>(B) * M) return;
  const int lane = threadIdx.x % WARP;
  const Point centre = centres[row];
  xyz += row / M * N, distances += row * k, idx += row * k;

  Key least_new = 0;
  for (int done = 0; done < k; done += WARP) {
    const int wanted = min(WARP, k - done);
    Key held = NOTHING, worst = NOTHING;
    for (int start = 0; start < N && least_new < NOTHING; start += LOADS_IN_FLIGHT * WARP) {
      float offered[LOADS_IN_FLIGHT];
      next_distances(xyz, N, start + lane, centre, offered);
#pragma unroll
      for (int i = 0; i < LOADS_IN_FLIGHT; ++i) {
        const Key key = make_key(offered[i], start + i * WARP + lane);
        unsigned better = __ballot_sync(WHOLE_WARP, key >= least_new && key < worst);
        if (!better) continue;
        for (; better; better &= better - 1) {
          const Key inserted = __shfl_sync(WHOLE_WARP, key, __ffs(better) - 1);
          const Key before = __shfl_up_sync(WHOLE_WARP, held, 1);
          held = min(held, lane == 0 ? inserted : max(before, inserted));
        }
        worst = __shfl_sync(WHOLE_WARP, held, wanted - 1);
      }
    }
    if (lane < wanted) {
      distances[done + lane] = __fsqrt_rn(__uint_as_float(static_cast<unsigned>(held >> 32)));
      idx[done + lane] = static_cast<unsigned>(held);
    }
    least_new = worst + 1;
  }
}

EXPORT cudaError_t ball_query(int device, cudaStream_t stream, int B, int N, int M, float squared_radius, int nsample,
                              const Point* xyz, const Point* centres, int* idx) {
  CHECKED(cudaSetDevice(device));
  const int64_t blocks = ceil_div(static_cast<int64_t>(B) * M, BLOCK / WARP);
  return launch(query_balls, blocks, BLOCK, stream, xyz, centres, B, N, M, squared_radius, nsample, idx);
}

EXPORT cudaError_t knn_query(int device, cudaStream_t stream, int B, int N, int M, int k, const Point* xyz,
                             const Point* centres, float* distances, int* idx) {
  CHECKED(cudaSetDevice(device));
  if (k <= FEW_NEIGHBOURS)
    return launch(find_few_nearest, B * ceil_div(M, BLOCK), BLOCK, stream, xyz, centres, N, M, k, distances, idx);
  const int64_t blocks = ceil_div(static_cast<int64_t>(B) * M, BLOCK / WARP);
  return launch(find_nearest, blocks, BLOCK, stream, xyz, centres, B, N, M, k, distances, idx);
}
