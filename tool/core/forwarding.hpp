// Spells the parameters of a door's call, for the twin that serves --default-stream per-thread.
#pragma once

#include <tuple>

namespace warpmem::core {

template <class Result, class... Parameters>
std::tuple<Parameters...> parameters_of(Result (*)(Parameters...));
template <auto Call, std::size_t Position>
using parameter = std::tuple_element_t<Position, decltype(parameters_of(Call))>;

}  // namespace warpmem::core

// Gives a function that no public header declares a place among the library's exports.
#define WARPMEM_EXPORT extern "C" __attribute__((visibility("default")))

#define WARPMEM_PARAMETERS_1(call) warpmem::core::parameter<call, 0> a0
#define WARPMEM_PARAMETERS_2(call) WARPMEM_PARAMETERS_1(call), warpmem::core::parameter<call, 1> a1
#define WARPMEM_PARAMETERS_3(call) WARPMEM_PARAMETERS_2(call), warpmem::core::parameter<call, 2> a2
#define WARPMEM_PARAMETERS_4(call) WARPMEM_PARAMETERS_3(call), warpmem::core::parameter<call, 3> a3
#define WARPMEM_PARAMETERS_5(call) WARPMEM_PARAMETERS_4(call), warpmem::core::parameter<call, 4> a4
#define WARPMEM_PARAMETERS_6(call) WARPMEM_PARAMETERS_5(call), warpmem::core::parameter<call, 5> a5
#define WARPMEM_PARAMETERS_7(call) WARPMEM_PARAMETERS_6(call), warpmem::core::parameter<call, 6> a6
#define WARPMEM_PARAMETERS_8(call) WARPMEM_PARAMETERS_7(call), warpmem::core::parameter<call, 7> a7
#define WARPMEM_PARAMETERS_9(call) WARPMEM_PARAMETERS_8(call), warpmem::core::parameter<call, 8> a8
#define WARPMEM_PARAMETERS_10(call) WARPMEM_PARAMETERS_9(call), warpmem::core::parameter<call, 9> a9
#define WARPMEM_PARAMETERS_11(call) WARPMEM_PARAMETERS_10(call), warpmem::core::parameter<call, 10> a10
#define WARPMEM_ARGUMENTS_1 a0
#define WARPMEM_ARGUMENTS_2 WARPMEM_ARGUMENTS_1, a1
#define WARPMEM_ARGUMENTS_3 WARPMEM_ARGUMENTS_2, a2
#define WARPMEM_ARGUMENTS_4 WARPMEM_ARGUMENTS_3, a3
#define WARPMEM_ARGUMENTS_5 WARPMEM_ARGUMENTS_4, a4
#define WARPMEM_ARGUMENTS_6 WARPMEM_ARGUMENTS_5, a5
#define WARPMEM_ARGUMENTS_7 WARPMEM_ARGUMENTS_6, a6
#define WARPMEM_ARGUMENTS_8 WARPMEM_ARGUMENTS_7, a7
#define WARPMEM_ARGUMENTS_9 WARPMEM_ARGUMENTS_8, a8
#define WARPMEM_ARGUMENTS_10 WARPMEM_ARGUMENTS_9, a9
#define WARPMEM_ARGUMENTS_11 WARPMEM_ARGUMENTS_10, a10
