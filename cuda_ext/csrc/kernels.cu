// The whole library as one translation unit, which nvcc compiles far faster than four.
#include "clustering.cuh"
#include "gathering.cuh"
#include "neighbours.cuh"
#include "sampling.cuh"

EXPORT const char* describe_error(cudaError_t status) { return cudaGetErrorString(status); }
