// Lets ops and steps stage tables.
#pragma once

#include <cooperative_groups.h>

#include <warpmem/detail/table/stage.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Storage>
struct stage_block<Storage, void> {
  static WARPMEM_DEVICE cooperative_groups::thread_block get() { return cooperative_groups::this_thread_block(); }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
