// CUDA calls at awkward times in a process's life, chosen by the first argument. None may hang or crash.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

__global__ void say(int number) { printf("kernel %d\n", number); }
__global__ void first_used_late(int* out) { *out = __popc(threadIdx.x + 7); }
__global__ void endless(volatile int* flag) {
  *flag = 1;
  while (*flag == 1) continue;
}

int* shared_word = nullptr;  // pinned

void show(const char* what, cudaError_t status) { std::printf("%s %s\n", what, cudaGetErrorName(status)); }

// Made before the runtime is, and so destroyed after it.
struct outlives_runtime {
  void (*action)() = [] {};
  ~outlives_runtime() { action(); }
} at_end __attribute__((init_priority(101)));

void launch_late() {
  first_used_late<<<1, 1, 0, cudaStreamPerThread>>>(shared_word);
  show("late", cudaDeviceSynchronize());
  say<<<1, 1>>>(*shared_word);
}

void wait_until_running() {
  while (*static_cast<volatile int*>(shared_word) == 0) std::this_thread::yield();
}

std::thread start_endless_kernel() {
  std::thread launcher([] { endless<<<1, 1>>>(shared_word); });
  wait_until_running();
  return launcher;
}

void in_child(void (*action)()) {
  std::fflush(stdout);
  if (fork() == 0) {
    action();
    std::exit(0);
  }
  int status = -1;
  wait(&status);
  std::printf("child %d\n", status);
}

std::atomic<bool> may_return;

void hold_stream(void*) {
  while (!may_return) std::this_thread::yield();
}

void record_behind_host_node() {
  cudaEvent_t event = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  cudaEventCreate(&event);
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  cudaLaunchHostFunc(cudaStreamPerThread, hold_stream, nullptr);
  say<<<1, 1, 0, cudaStreamPerThread>>>(2);
  cudaEventRecordWithFlags(event, cudaStreamPerThread, cudaEventRecordExternal);
  cudaStreamEndCapture(cudaStreamPerThread, &graph);
  cudaGraphInstantiate(&instance, graph, 0);
  cudaGraphLaunch(instance, cudaStreamPerThread);
  show("query", cudaEventQuery(event));
  may_return = true;
  show("wait", cudaEventSynchronize(event));
}

void copy_behind_host_function() {
  int* device = nullptr;
  cudaMallocAsync(&device, sizeof(int), nullptr);
  cudaLaunchHostFunc(nullptr, hold_stream, nullptr);
  int pageable = 5;
  cudaMemcpyAsync(device, &pageable, sizeof pageable, cudaMemcpyHostToDevice);
  pageable = 6;
  cudaMemcpyAsync(shared_word, device, sizeof(int), cudaMemcpyDeviceToHost);
  cudaFreeAsync(device, nullptr);
  show("query", cudaStreamQuery(nullptr));
  may_return = true;
  cudaMemcpyAsync(&pageable, shared_word, sizeof(int), cudaMemcpyDefault);
  std::printf("copied %d\n", pageable);
}

void fault_while_reading() {
  int ends[2] = {};
  if (pipe(ends) != 0) return;
  std::FILE* silent = fdopen(ends[0], "r");
  std::thread([=] { std::fgetc(silent); }).detach();
  while (ftrylockfile(silent) == 0) funlockfile(silent), std::this_thread::yield();
  std::fputs("buffered\n", fdopen(dup(STDOUT_FILENO), "w"));
  first_used_late<<<1, 1>>>(nullptr);
}

int main(int, char** arguments) {
  const std::string what = arguments[1];
  alarm(30);
  cudaMallocHost(&shared_word, sizeof(int));
  say<<<1, 1, 0, cudaStreamPerThread>>>(1);
  if (what == "exit_handler") std::atexit(launch_late);
  if (what == "destructor") at_end.action = launch_late;
  if (what == "exit_while_busy") {
    at_end.action = [] { show("free", cudaFreeHost(shared_word)); };
    start_endless_kernel().detach();
  }
  if (what == "exit_in_signal_handler") {
    std::signal(SIGUSR1, [](int) { std::exit(0); });
    std::thread([launcher = pthread_self()] { wait_until_running(), pthread_kill(launcher, SIGUSR1); }).detach();
    endless<<<1, 1>>>(shared_word);
  }
  if (what == "exit_with_host_function") cudaLaunchHostFunc(nullptr, [](void*) { pause(); }, nullptr);
  if (what == "fault_while_reading") fault_while_reading();
  if (what == "fork") in_child([] { say<<<1, 1>>>(2); });
  if (what == "fork_while_busy") {
    std::thread launcher = start_endless_kernel();
    in_child([] { show("in the child", cudaDeviceSynchronize()); });
    *shared_word = 2;
    launcher.join();
  }
  if (what == "host_function") copy_behind_host_function();
  if (what == "host_node") record_behind_host_node();
}
