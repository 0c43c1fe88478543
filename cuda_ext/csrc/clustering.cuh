// Radius clustering by a union-find without locks. A parent never has a higher index than its child.
#pragma once

#include "common.cuh"

// Halves the path as it goes. Other threads may be doing the same, but any ancestor is a valid parent.
__device__ inline int find_root(int* parents, int point) {
  const volatile int* current = parents;
  for (int parent; (parent = current[point]) != point; point = parent) {
    const int grandparent = current[parent];
    if (grandparent != parent) atomicMin(&parents[point], grandparent);
  }
  return point;
}

// Returns the root of the joined set, as it was at some moment.
__device__ inline int join(int* parents, int first, int second) {
  while (true) {
    first = find_root(parents, first), second = find_root(parents, second);
    const int low = min(first, second), high = max(first, second);
    if (low == high || atomicCAS(&parents[high], high, low) == high) return low;
  }
}

// Each thread joins its point to the earlier ones within the radius.
__global__ void join_neighbours(const Point* __restrict__ xyz, const int64_t* __restrict__ labels, int N,
                                float squared_radius, int* parents) {
  const unsigned parts = static_cast<unsigned>(ceil_div(N, BLOCK));
  const int64_t cloud = blockIdx.x / parts;
  const int start = blockIdx.x % parts * BLOCK, own = start + threadIdx.x;
  xyz += cloud * N, labels += cloud * N, parents += cloud * N;
  const Point centre = xyz[min(own, N - 1)];
  const int64_t label = own < N ? labels[own] : -1;

  int root = own;
  for_each_point(xyz, min(N, start + BLOCK), [&](Point point, int index) {
    if (squared_distance(point, centre) < squared_radius && index < own && label >= 0 && labels[index] == label)
      root = join(parents, root, index);
  });
}

__global__ void point_to_roots(int B, int N, int* parents) {
  const int64_t row = thread_number();
  if (row < static_cast<int64_t>(B) * N)
    atomicMin(&parents[row], find_root(parents + row / N * N, static_cast<int>(row % N)));
}

// `roots` (B, N) starts as each point's own index.
EXPORT cudaError_t cluster_roots(int device, cudaStream_t stream, int B, int N, float squared_radius, const Point* xyz,
                                 const int64_t* labels, int* roots) {
  CHECKED(cudaSetDevice(device));
  CHECKED(launch(join_neighbours, B * ceil_div(N, BLOCK), BLOCK, stream, xyz, labels, N, squared_radius, roots));
  return launch(point_to_roots, ceil_div(static_cast<int64_t>(B) * N, BLOCK), BLOCK, stream, B, N, roots);
}
