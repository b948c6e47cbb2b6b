// transform, for any op.
#pragma once

#include <warpmem/detail/table/stage_block.cuh>
#include <warpmem/transform.cuh>
