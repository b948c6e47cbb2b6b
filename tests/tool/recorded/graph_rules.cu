// The shape of captured graphs, what may be built and updated, and the order of work around host functions.
#include <atomic>
#include <thread>

#include "statuses.cuh"

__global__ void add(int* sum, int amount) { *sum = *sum * 10 + amount; }
__global__ void subtract(int* sum, int amount) { *sum -= amount; }

int* sum = nullptr;  // pinned
char* data = nullptr;
cudaStream_t first = nullptr, second = nullptr;
cudaEvent_t event = nullptr;

void begin(cudaStream_t in = first) { check(cudaStreamBeginCapture(in, cudaStreamCaptureModeGlobal)); }

// Prints the status and the nodes' types.
cudaGraph_t end(const char* what, cudaStream_t in = first) {
  cudaGraph_t graph = nullptr;
  std::printf("%s: %s", what, short_name(cudaStreamEndCapture(in, &graph)));
  cudaGetLastError();
  cudaGraphNode_t nodes[8];
  size_t count = graph != nullptr ? 8 : 0;
  if (graph != nullptr) check(cudaGraphGetNodes(graph, nodes, &count));
  for (size_t i = 0; i < count; ++i) {
    cudaGraphNodeType type{};
    check(cudaGraphNodeGetType(nodes[i], &type));
    std::printf(" %d", type);
  }
  std::printf("\n");
  return graph;
}

void wait_for(cudaStream_t waiting, cudaStream_t awaited) {
  check(cudaEventRecord(event, awaited));
  check(cudaStreamWaitEvent(waiting, event));
}

cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t instance = nullptr;
  check(cudaGraphInstantiate(&instance, graph, 0));
  return instance;
}

int sum_after(cudaGraphExec_t instance) {
  *sum = 0;
  check(cudaGraphLaunch(instance, first));
  check(cudaStreamSynchronize(first));
  return *sum;
}

size_t dependency_count(cudaStream_t in) {
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* nodes = nullptr;
  size_t count = 99;
#if CUDART_VERSION >= 13000
  check(cudaStreamGetCaptureInfo(in, &status, nullptr, nullptr, &nodes, nullptr, &count));
#else
  check(cudaStreamGetCaptureInfo(in, &status, nullptr, nullptr, &nodes, &count));
#endif
  return count;
}

void forks_and_joins() {
  begin();
  SHOW_NUMBER(dependency_count(first));
  wait_for(second, first);
  end("forked with no work");
  begin();
  wait_for(second, first);
  add<<<1, 1, 0, second>>>(sum, 1);
  end("forked and not joined");
  begin();
  add<<<1, 1, 0, first>>>(sum, 1);
  wait_for(second, first);
  add<<<1, 1, 0, second>>>(sum, 2);
  wait_for(first, second);
  SHOW_NUMBER(dependency_count(first));
  add<<<1, 1, 0, first>>>(sum, 3);
  check(cudaMemsetAsync(data, 0, 4, second));
  wait_for(first, second);
  SHOW_NUMBER(dependency_count(first));
  SHOW_NUMBER(sum_after(instantiate(end("joined"))));
  begin();
  wait_for(second, first);
  end("ended in the other stream", second);
  end("then in its own");
  begin();
  begin(second);
  check(cudaEventRecord(event, first));
  SHOW(cudaStreamWaitEvent(second, event));
  end("merged, the source");
  end("merged, the target", second);

  float time = 0;
  begin();
  check(cudaEventRecord(event, first));
  end("an event alone");
  SHOW(cudaEventQuery(event));
  SHOW(cudaEventElapsedTime(&time, event, event));
  SHOW(cudaStreamWaitEvent(second, event));
  SHOW(cudaEventRecord(event, second));
  SHOW(cudaEventSynchronize(event));
}

void captured_nodes() {
  begin();
  check(cudaMemsetAsync(data, 0, 0, first));
  check(cudaMemcpyAsync(data, data + 4, 0, cudaMemcpyDefault, first));
  end("no bytes");
  begin();
  check(cudaMemset3DAsync({data, 64, 32, 4}, 0, {32, 2, 3}, first));
  end("a box with gaps");
  begin();
  add<<<1, 2000, 0, first>>>(sum, 1);
  SHOW_NUMBER(cudaGetLastError() != cudaSuccess);
  cudaStreamCaptureStatus status{};
  SHOW(cudaStreamIsCapturing(first, &status));
  SHOW_NUMBER(status);
  SHOW(cudaEventRecord(event, first));
  SHOW(cudaStreamSynchronize(first));
  void* pointer = nullptr;
  SHOW(cudaMalloc(&pointer, 64));
  end("a bad launch");
  begin();
  check(cudaMallocAsync(&pointer, 64, first));
  check(cudaMemsetAsync(pointer, 0, 64, first));
  check(cudaFreeAsync(pointer, first));
  const cudaGraph_t with_memory = end("memory");
  const cudaGraphExec_t instance = instantiate(with_memory);
  SHOW(cudaGraphLaunch(instance, first));
  SHOW(cudaGraphLaunch(instance, first));
  SHOW(cudaStreamBeginCapture(first, static_cast<cudaStreamCaptureMode>(3)));
}

unsigned long long id_of(cudaStream_t stream) {
  unsigned long long id = 0;
  check(cudaStreamGetId(stream, &id));
  return id;
}

// What stream 0 means depends on how this file is compiled.
void default_streams() {
  unsigned long long theirs = 0;
  std::thread([&] { theirs = id_of(cudaStreamPerThread); }).join();
  SHOW_NUMBER(id_of(cudaStreamPerThread) == theirs);
  SHOW_NUMBER(id_of(cudaStreamPerThread) == id_of(cudaStreamLegacy));
  SHOW_NUMBER(id_of(nullptr) == id_of(cudaStreamLegacy));
  SHOW_NUMBER(id_of(nullptr) == id_of(cudaStreamPerThread));
  SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  add<<<1, 1>>>(sum, 1);
  SHOW(cudaGetLastError());
  end("stream 0", nullptr);
  check(cudaDeviceSynchronize());
  begin(cudaStreamPerThread);
  cudaLaunchConfig_t config{};
  config.gridDim = config.blockDim = 1;
  SHOW(cudaLaunchKernelEx(&config, add, sum, 2));
  SHOW(cudaMemsetAsync(data, 0, 4));
  SHOW(cudaMemcpy2DAsync(data, 8, data + 64, 8, 4, 2, cudaMemcpyDefault));
  end("the thread's stream", cudaStreamPerThread);
  begin(cudaStreamPerThread);
  SHOW(cudaMemcpy(sum, data, 4, cudaMemcpyDeviceToHost));
  end("a blocking copy", cudaStreamPerThread);
  begin(cudaStreamPerThread);
  SHOW(cudaMemset(data, 0, 4));
  end("a blocking fill", cudaStreamPerThread);
}

cudaGraph_t new_graph() {
  cudaGraph_t made = nullptr;
  check(cudaGraphCreate(&made, 0));
  return made;
}

cudaGraphNode_t add_kernel(cudaGraph_t graph, void (*kernel)(int*, int), int amount, cudaGraphNode_t after = nullptr) {
  void* arguments[] = {static_cast<void*>(&sum), &amount};
  const cudaKernelNodeParams launch{reinterpret_cast<void*>(kernel), 1, 1, 0, arguments, nullptr};
  cudaGraphNode_t made = nullptr;
  check(cudaGraphAddKernelNode(&made, graph, &after, after != nullptr ? 1 : 0, &launch));
  return made;
}

void building() {
  cudaGraph_t graph = new_graph(), other = nullptr;
  cudaGraphNode_t empty = nullptr, node = nullptr;
  SHOW(cudaGraphCreate(&other, 1));
  check(cudaGraphAddEmptyNode(&empty, graph, nullptr, 0));
  SHOW(cudaGraphAddEmptyNode(&node, new_graph(), &empty, 1));
  SHOW(cudaGraphAddEmptyNode(&node, graph, nullptr, 1));
  const cudaGraphNode_t twice[] = {empty, empty};
  SHOW(cudaGraphAddEmptyNode(&node, graph, twice, 2));
  const cudaHostNodeParams no_function{};
  SHOW(cudaGraphAddHostNode(&node, graph, nullptr, 0, &no_function));
  const cudaMemsetParams three_bytes{data, 0, 0, 3, 1, 1}, misaligned{data + 1, 0, 0, 4, 1, 1},
      none{data, 0, 0, 4, 0, 1};
  SHOW(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &three_bytes));
  SHOW(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &misaligned));
  SHOW(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &none));
  SHOW(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, data, data + 8, 0, cudaMemcpyDefault));
  int amount = 7;
  void* arguments[] = {static_cast<void*>(&sum), &amount};
  const cudaKernelNodeParams launch{reinterpret_cast<void*>(add), 1, 1, 0, arguments, nullptr};
  SHOW(cudaGraphKernelNodeSetParams(empty, &launch));
  cudaGraphExec_t instance = nullptr;
  SHOW(cudaGraphInstantiate(&instance, graph, 1 << 20));

  graph = new_graph();
  check(cudaGraphAddEmptyNode(&empty, graph, nullptr, 0));
  node = add_kernel(graph, add, 1, empty);
  instance = instantiate(graph);
  SHOW(cudaGraphExecKernelNodeSetParams(instance, empty, &launch));
  SHOW(cudaGraphExecKernelNodeSetParams(instance, add_kernel(graph, add, 2, node), &launch));
  SHOW(cudaGraphExecKernelNodeSetParams(instance, node, &launch));
  SHOW_NUMBER(sum_after(instance));
  SHOW_NUMBER(sum_after(instantiate(graph)));
}

template <class Before, class After>
void update(const char* what, Before before, After after) {
  begin();
  before();
  const cudaGraphExec_t instance = instantiate(end("before"));
  begin();
  after();
  cudaGraphExecUpdateResultInfo info{};
  const cudaError_t status = cudaGraphExecUpdate(instance, end("after"), &info);
  cudaGetLastError();
  std::printf("%s: %s, result %d, node %d, sum %d\n", what, short_name(status), info.result, info.errorNode != nullptr,
              sum_after(instance));
}

void updates() {
  const auto one = [] { add<<<1, 1, 0, first>>>(sum, 1); };
  const auto fill = [] { cudaMemsetAsync(data, 0, 4, first); };
  const auto copy = [] { cudaMemcpyAsync(data, data + 64, 4, cudaMemcpyDefault, first); };
  const auto fill_2d = [] { cudaMemset2DAsync(data, 64, 0, 8, 2, first); };
  update("arguments", one, [] { add<<<1, 1, 0, first>>>(sum, 2); });
  update("function", one, [] { subtract<<<1, 1, 0, first>>>(sum, 2); });
  update("type", one, fill);
  update("count", one, [&] { one(), one(); });
  update(
      "edges", [&] { one(), fill(); },
      [&] { wait_for(second, first), one(), cudaMemsetAsync(data, 0, 4, second), wait_for(first, second); });
  update("a longer fill", fill, [] { cudaMemsetAsync(data + 4, 1, 8, first); });
  update("a fill of more rows", fill_2d, [] { cudaMemset2DAsync(data, 64, 0, 8, 3, first); });
  update("a longer copy", copy, [] { cudaMemcpyAsync(data + 4, data + 64, 8, cudaMemcpyDefault, first); });
  update("a copy from the host", copy, [] { cudaMemcpyAsync(data, sum, 4, cudaMemcpyDefault, first); });
  update("a copy of rows", copy, [] { cudaMemcpy2DAsync(data, 8, data + 64, 8, 4, 2, cudaMemcpyDefault, first); });
}

// A host function holds back its own stream and those that wait for it, but not its caller or any other stream.
void host_functions() {
  static std::atomic<bool> may_return;
  static std::thread::id thread;
  static cudaError_t status_inside;
  const cudaHostFn_t hold = [](void*) {
    thread = std::this_thread::get_id();
    while (!may_return) std::this_thread::yield();
    *sum = *sum * 10 + 2;
  };
  const cudaStream_t third = new_stream();
  *sum = 0;
  check(cudaLaunchHostFunc(first, hold, nullptr));
  add<<<1, 1, 0, first>>>(sum, 3);
  wait_for(second, first);
  add<<<1, 1, 0, second>>>(sum, 4);
  add<<<1, 1, 0, third>>>(sum, 1);
  SHOW(cudaStreamSynchronize(third));
  SHOW(cudaStreamQuery(first));
  SHOW(cudaStreamQuery(second));
  SHOW(cudaEventQuery(event));
  float time = 0;
  SHOW(cudaEventElapsedTime(&time, event, event));
  SHOW_NUMBER(*sum);
  may_return = true;
  SHOW(cudaStreamSynchronize(second));
  SHOW_NUMBER(*sum);
  SHOW_NUMBER(thread == std::this_thread::get_id());

  // The legacy stream and the blocking streams wait for each other.
  may_return = false;
  *sum = 0;
  const cudaStream_t blocking = new_stream(cudaStreamDefault);
  check(cudaLaunchHostFunc(blocking, hold, nullptr));
  SHOW(cudaStreamQuery(cudaStreamLegacy));
  add<<<1, 1, 0, cudaStreamLegacy>>>(sum, 3);
  add<<<1, 1, 0, cudaStreamPerThread>>>(sum, 4);
  SHOW(cudaStreamDestroy(blocking));
  SHOW(cudaStreamQuery(cudaStreamPerThread));
  may_return = true;
  SHOW(cudaStreamSynchronize(cudaStreamPerThread));
  SHOW_NUMBER(*sum);

  check(cudaLaunchHostFunc(first, [](void*) { status_inside = cudaMemsetAsync(data, 0, 4, second); }, nullptr));
  check(cudaDeviceSynchronize());
  SHOW(status_inside);
}

int main() {
  sum = reinterpret_cast<int*>(pinned_buffer());
  data = device_buffer();
  first = new_stream();
  second = new_stream();
  event = new_event();
  // The first use of a kernel loads it, which waits for the device.
  add<<<1, 1>>>(sum, 0);
  subtract<<<1, 1>>>(sum, 0);
  check(cudaDeviceSynchronize());
  forks_and_joins();
  captured_nodes();
  default_streams();
  building();
  updates();
  host_functions();
}
