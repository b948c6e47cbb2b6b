// The thread, warp and block primitives, for use inside a kernel. This header compiles under NVRTC.
#pragma once

#include <warpmem/block/table.cuh>
#include <warpmem/block/tile.cuh>
#include <warpmem/thread/bytes.cuh>
#include <warpmem/thread/load_store.cuh>
#include <warpmem/thread/residency.cuh>
#include <warpmem/thread/span.cuh>
#include <warpmem/thread/stream.cuh>
#include <warpmem/warp/copy.cuh>
#include <warpmem/warp/records.cuh>
#include <warpmem/warp/sequences.cuh>
