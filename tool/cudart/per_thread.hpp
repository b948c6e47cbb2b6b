// A program built with --default-stream per-thread calls NAME_ptsz or NAME_ptds, in which stream 0 is the thread's own.
#pragma once

#include <tuple>

#include "cudart/call.hpp"

namespace warpmem::cudart {

template <class T>
T for_this_thread(T argument) {
  return argument;
}
inline cudaStream_t for_this_thread(cudaStream_t stream) { return stream != nullptr ? stream : cudaStreamPerThread; }

template <class... Parameters>
std::tuple<Parameters...> parameters_of(cudaError_t (*)(Parameters...));
template <auto Call, std::size_t Position>
using parameter = std::tuple_element_t<Position, decltype(parameters_of(Call))>;

template <class... Arguments>
cudaError_t call_for_this_thread(cudaError_t (*call)(Arguments...), Arguments... arguments) {
  return call(for_this_thread(arguments)...);
}

}  // namespace warpmem::cudart

#define WARPMEM_PARAMETERS_1(call) warpmem::cudart::parameter<call, 0> a0
#define WARPMEM_PARAMETERS_2(call) WARPMEM_PARAMETERS_1(call), warpmem::cudart::parameter<call, 1> a1
#define WARPMEM_PARAMETERS_3(call) WARPMEM_PARAMETERS_2(call), warpmem::cudart::parameter<call, 2> a2
#define WARPMEM_PARAMETERS_4(call) WARPMEM_PARAMETERS_3(call), warpmem::cudart::parameter<call, 3> a3
#define WARPMEM_PARAMETERS_5(call) WARPMEM_PARAMETERS_4(call), warpmem::cudart::parameter<call, 4> a4
#define WARPMEM_PARAMETERS_6(call) WARPMEM_PARAMETERS_5(call), warpmem::cudart::parameter<call, 5> a5
#define WARPMEM_PARAMETERS_7(call) WARPMEM_PARAMETERS_6(call), warpmem::cudart::parameter<call, 6> a6
#define WARPMEM_PARAMETERS_8(call) WARPMEM_PARAMETERS_7(call), warpmem::cudart::parameter<call, 7> a7
#define WARPMEM_ARGUMENTS_1 a0
#define WARPMEM_ARGUMENTS_2 WARPMEM_ARGUMENTS_1, a1
#define WARPMEM_ARGUMENTS_3 WARPMEM_ARGUMENTS_2, a2
#define WARPMEM_ARGUMENTS_4 WARPMEM_ARGUMENTS_3, a3
#define WARPMEM_ARGUMENTS_5 WARPMEM_ARGUMENTS_4, a4
#define WARPMEM_ARGUMENTS_6 WARPMEM_ARGUMENTS_5, a5
#define WARPMEM_ARGUMENTS_7 WARPMEM_ARGUMENTS_6, a6
#define WARPMEM_ARGUMENTS_8 WARPMEM_ARGUMENTS_7, a7

// Defines NAME_ptsz for a call that has `count` parameters. A wrong count does not compile.
#define WARPMEM_PER_THREAD(call, count)                                            \
  WARPMEM_EXPORT cudaError_t call##_ptsz(WARPMEM_PARAMETERS_##count(call)) {       \
    return warpmem::cudart::call_for_this_thread(call, WARPMEM_ARGUMENTS_##count); \
  }
