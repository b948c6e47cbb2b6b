// A program for the tests of the command line. Its argument says how it ends.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__global__ void shifted(int* data) { data[blockIdx.x * 320 + threadIdx.x + 1] = 1; }
__global__ void spaced(int* data) { data[(blockIdx.x * 320 + threadIdx.x) * 8] = 2; }
__global__ void neighbours(int* data) {
  __shared__ int tile[64];
  tile[2 * threadIdx.x] = data[threadIdx.x];
  tile[2 * threadIdx.x + 1] = 3;
  __syncwarp();
  data[threadIdx.x] = tile[threadIdx.x];
}
// A block of 1,024 threads takes 400 MB.
__global__ void hungry(int* data) {
  volatile int values[100000];
  values[data[0]] = 1;
  data[1] = values[data[2]];
}

int main(int argc, char** argv) {
  const char* ending = argc > 1 ? argv[1] : "0";
  const auto is = [&](const char* name) { return strcmp(ending, name) == 0; };
  if (is("at-once")) return 0;
  if (is("without-sigchld")) signal(SIGCHLD, SIG_IGN);
  if (is("without-environment")) clearenv();
  const sigset_t no_signals{};
  int* data = nullptr;
  cudaMalloc(&data, 100 * 32 * 8 * sizeof(int));
  if (is("only-captures")) {
    cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
    spaced<<<1, 32, 0, cudaStreamPerThread>>>(data);
    return 0;
  }
  for (int round = 0; round < 3; ++round) shifted<<<10, 320>>>(data);
  spaced<<<10, 320>>>(data);
  neighbours<<<1, 32>>>(data);
  puts("launched");
  fflush(stdout);
  if (is("abort")) abort();
  if (is("fault")) spaced<<<11, 320>>>(data);
  for (int i = 0; is("refused") && i < 3; ++i) spaced<<<1, 2048>>>(data);
  for (int i = 0; is("many") && i < 20000; ++i) neighbours<<<1, 32>>>(data);
  if (is("hungry")) hungry<<<4, 1024>>>(data);
  if (is("never")) sigsuspend(&no_signals);
  return static_cast<int>(strtol(ending, nullptr, 10));
}
