// Stands in for CUDA's header, so that g++ compiles the kernels' own source and the CPU runs it.
//
// Blocks run one at a time, in a shuffled order. Each thread is a coroutine that runs until it must wait. One warp,
// picked at random, runs as far ahead as the barriers allow, so a missing barrier gives wrong results. Atomics let
// other warps in first. A barrier or vote that some thread never reaches fails the launch.
#pragma once

#include <ucontext.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#define __global__
#define __device__
#define __host__
#define __launch_bounds__(threads)
#define __shared__ static

using std::max;
using std::min;

enum cudaError_t { cudaSuccess, cudaErrorInvalidConfiguration, cudaErrorInvalidDevice, cudaErrorLaunchFailure };
using cudaStream_t = void*;

struct dim3 {
  unsigned x;
  dim3(unsigned x = 1) : x(x) {}
};
struct float4 {
  float x, y, z, w;
};
struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  cudaStream_t stream;
};

inline dim3 threadIdx, blockIdx, blockDim;

namespace emulator {

enum State { READY, AT_WARP_BARRIER, AT_BLOCK_BARRIER, DONE };

struct Thread {
  ucontext_t context;
  State state;
  unsigned exchanges;
  uint64_t offered[2];  // Two in turn, as a lane may offer again before the others have read.
  alignas(16) char stack[32 * 1024];
};

inline Thread threads[1024];
inline ucontext_t scheduler;
inline std::function<void()> body;
inline std::mt19937 random;

inline void pause(State state) {
  threads[threadIdx.x].state = state;
  swapcontext(&threads[threadIdx.x].context, &scheduler);
}

inline bool all_are(State state, unsigned first, unsigned count) {
  return std::all_of(threads + first, threads + first + count, [=](const Thread& t) { return t.state == state; });
}

inline bool release(State barrier, unsigned first, unsigned count) {
  if (!all_are(barrier, first, count)) return false;
  for (unsigned i = first; i < first + count; ++i) threads[i].state = READY;
  return true;
}

// Returns whether any thread could move.
inline bool run_warp(unsigned first) {
  bool moved = false;
  do {
    const unsigned shuffle = random() % 32;
    for (unsigned lane = 0; lane < 32; ++lane) {
      threadIdx.x = first + (lane ^ shuffle);
      if (threads[threadIdx.x].state != READY) continue;
      swapcontext(&scheduler, &threads[threadIdx.x].context);
      moved = true;
    }
  } while (release(AT_WARP_BARRIER, first, 32));
  return moved;
}

inline std::vector<unsigned> shuffled(unsigned count) {
  std::vector<unsigned> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  return order;
}

inline void start(Thread& thread) {
  getcontext(&thread.context);
  thread.context.uc_stack = {thread.stack, 0, sizeof thread.stack};
  thread.state = READY, thread.exchanges = 0;
  makecontext(&thread.context, +[] { body(), pause(DONE); }, 0);
}

inline bool run_block() {
  std::for_each(threads, threads + blockDim.x, start);
  for (bool moved = true; moved || release(AT_BLOCK_BARRIER, 0, blockDim.x);) {
    moved = false;
    for (unsigned warp : shuffled(blockDim.x / 32)) moved |= run_warp(32 * warp);
  }
  return all_are(DONE, 0, blockDim.x);
}

// Offers a value to the warp, and returns a function that reads any lane's.
template <typename T>
auto exchange(T value) {
  const unsigned turn = threads[threadIdx.x].exchanges++ % 2, first = threadIdx.x / 32 * 32;
  threads[threadIdx.x].offered[turn] = value;
  pause(AT_WARP_BARRIER);
  return [=](unsigned lane) { return static_cast<T>(threads[first + lane % 32].offered[turn]); };
}

template <typename T, typename Change>
T atomic(T* address, Change change) {
  pause(READY);
  const T old = *address;
  *address = change(old);
  return old;
}

}  // namespace emulator

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...), Arguments... arguments) {
  blockDim = config->blockDim;
  if (!config->gridDim.x || !blockDim.x || blockDim.x > 1024 || blockDim.x % 32) return cudaErrorInvalidConfiguration;
  emulator::body = [&] { kernel(arguments...); };
  for (unsigned block : emulator::shuffled(config->gridDim.x)) {
    blockIdx.x = block;
    if (!emulator::run_block()) return cudaErrorLaunchFailure;
  }
  return cudaSuccess;
}

inline cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : cudaErrorInvalidDevice; }
inline cudaError_t cudaMemsetAsync(void* address, int value, size_t size, cudaStream_t) {
  std::memset(address, value, size);
  return cudaSuccess;
}
inline const char* cudaGetErrorString(cudaError_t status) {
  const char* names[] = {"no error", "invalid configuration", "invalid device", "threads wait at different barriers"};
  return names[status];
}

inline void __syncthreads() { emulator::pause(emulator::AT_BLOCK_BARRIER); }

template <typename T>
T __shfl_sync(unsigned, T value, int lane) { return emulator::exchange(value)(lane); }
template <typename T>
T __shfl_xor_sync(unsigned, T value, int bits) { return emulator::exchange(value)(threadIdx.x ^ bits); }
template <typename T>
T __shfl_up_sync(unsigned, T value, unsigned step) {
  const unsigned lane = threadIdx.x % 32;
  return emulator::exchange(value)(lane < step ? lane : lane - step);
}
inline unsigned __ballot_sync(unsigned, bool vote) {
  const auto of_lane = emulator::exchange<unsigned>(vote);
  unsigned votes = 0;
  for (unsigned lane = 0; lane < 32; ++lane) votes |= of_lane(lane) << lane;
  return votes;
}
inline unsigned __reduce_max_sync(unsigned, unsigned value) {
  const auto of_lane = emulator::exchange(value);
  for (unsigned lane = 0; lane < 32; ++lane) value = max(value, of_lane(lane));
  return value;
}

template <typename T>
T atomicAdd(T* address, T value) { return emulator::atomic(address, [=](T old) { return old + value; }); }
template <typename T>
T atomicMin(T* address, T value) { return emulator::atomic(address, [=](T old) { return min(old, value); }); }
template <typename T>
T atomicMax(T* address, T value) { return emulator::atomic(address, [=](T old) { return max(old, value); }); }
template <typename T>
T atomicCAS(T* address, T expected, T value) {
  return emulator::atomic(address, [=](T old) { return old == expected ? value : old; });
}

inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fsqrt_rn(float a) { return std::sqrt(a); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline int __ffs(unsigned bits) { return __builtin_ffs(bits); }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
