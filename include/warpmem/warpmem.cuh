// All of warpmem: the whole-array calls, and the primitives for your own kernels.
#pragma once

#include <cmath>  // programs may rely on it

#include <warpmem/device/expand.cuh>
#include <warpmem/device/l2_pin.cuh>
#include <warpmem/device/move.cuh>
#include <warpmem/device/pin.cuh>
#include <warpmem/device/select.cuh>
#include <warpmem/device/sequences.cuh>
#include <warpmem/device/table_owner.cuh>
#include <warpmem/device/transform.cuh>
#include <warpmem/kernel.cuh>
