// What child processes, comments and limits do to a run. These are no mutants: each number is a program of its own.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cassert>

#include "case.cuh"

__global__ void collide(int* data) { *data = threadIdx.x; }

__global__ void collide_knowingly(int* data) {
  data[0] = threadIdx.x;  // warpmem: allow(race)
  // warpmem: allow(uninitialised, race)
  data[1] = threadIdx.x;
}

__global__ void collide_with_another_excuse(int* data) {
  *data = threadIdx.x;  // warpmem: allow(stream-order)
}

__global__ void fail(int* data, int how) {
  assert(how != 0);
  data[array_size] = 1;
}

__global__ void collide_and_spin(int* data) {
  data[0] = threadIdx.x;
  while (true) atomicAdd(data + 1, 1);
}

CASE(in_child, 2) {
  if (fork() != 0) return void(wait(nullptr));
  M == 2 ? collide<<<1, 2>>>(zeros()) : fail<<<1, 1>>>(zeros(), M);
  std::exit(cudaDeviceSynchronize());
}

CASE(commented, 1) { M == 0 ? collide_knowingly<<<1, 2>>>(zeros()) : collide_with_another_excuse<<<1, 2>>>(zeros()); }

CASE(repeated, 0) {
  for (int i = 0; i < 3; ++i) collide<<<4, 64>>>(zeros());
  std::puts("went on");
  std::exit(7);
}

CASE(endless, 0) { collide_and_spin<<<1, 2>>>(zeros()); }

CASE(large, 0) {
  void* data = nullptr;
  require(cudaMalloc(&data, 256 << 20));
  require(cudaMemset(data, 0, 256 << 20));
}

// The tool's handler of faults is installed by then.
CASE(crashing, 0) {
  int* host = nullptr;
  require(cudaMallocHost(&host, sizeof(int)));
  collide<<<1, 1>>>(host);
  *static_cast<volatile int*>(zeros()) = 1;
}
