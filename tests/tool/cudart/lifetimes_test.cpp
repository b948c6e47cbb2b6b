// Exits, forks and host functions.
#include <gmock/gmock.h>

#include "support/command.hpp"

namespace warpmem::test {
namespace {

// What the program prints, if it ends well.
std::string lifetime(const std::string& what) {
  const command_result result = run_tool({"run", program_path("lifetimes"), "--", what});
  return result.status == 0 ? result.out : "status " + std::to_string(result.status) + "\n" + result.err;
}

TEST(at_exit, a_kernel_can_be_used_for_the_first_time) {
  EXPECT_EQ(lifetime("exit_handler"), "kernel 1\nlate cudaSuccess\nkernel 3\n");
  EXPECT_EQ(lifetime("destructor"), "kernel 1\nlate cudaSuccess\nkernel 3\n");
}

TEST(at_exit, nothing_waits_for_work_that_never_ends) {
  EXPECT_EQ(lifetime("exit_while_busy"), "kernel 1\nfree cudaErrorCudartUnloading\n");
  EXPECT_EQ(lifetime("exit_in_signal_handler"), "kernel 1\n");
  EXPECT_EQ(lifetime("exit_with_host_function"), "kernel 1\n");
}

TEST(at_a_fault, files_are_flushed_though_a_thread_is_reading_one) {
  const command_result result = run_tool({"run", program_path("lifetimes"), "--", "fault_while_reading"});
  EXPECT_EQ(result.status, 121);
  EXPECT_EQ(result.out, "kernel 1\nbuffered\n");
}

TEST(after_a_fork, the_child_prints_only_its_own_output) {
  EXPECT_EQ(lifetime("fork"), "kernel 2\nchild 0\nkernel 1\n");
}

TEST(after_a_fork, a_device_that_was_busy_gives_the_child_an_error) {
  EXPECT_EQ(lifetime("fork_while_busy"), "in the child cudaErrorInitializationError\nchild 0\nkernel 1\n");
}

TEST(host_function, holds_copies_back_but_pageable_memory_is_done_with_when_the_call_returns) {
  EXPECT_EQ(lifetime("host_function"), "kernel 1\nquery cudaErrorNotReady\ncopied 5\n");
}

TEST(host_function, in_a_graph_holds_back_the_nodes_after_it) {
  EXPECT_EQ(lifetime("host_node"), "kernel 1\nquery cudaErrorNotReady\nkernel 2\nwait cudaSuccess\n");
}

}  // namespace
}  // namespace warpmem::test
