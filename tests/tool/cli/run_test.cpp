// `warpmem run` as a user types it.
#include <gmock/gmock.h>

#include <sstream>

#include "support/command.hpp"
#include "support/protocol.hpp"

namespace warpmem::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr const char* empty_kernel = "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n";

class run_command_line : public testing::Test {
 protected:
  std::string add_file(const std::string& name, const std::string& text) {
    write_file(folder.path() / name, text);
    return folder.path() / name;
  }

  std::string build(const std::string& text, std::vector<std::string> flags) {
    std::string program = folder.path() / "built";
    flags.insert(flags.begin(), {WARPMEM_NVCC, add_file("built.cu", text), "-o", program});
    EXPECT_EQ(run_command(flags).status, 0);
    return program;
  }

  static void expect_refusal(const std::vector<std::string>& arguments, int status, const std::string& reason) {
    const command_result result = run_tool(arguments);
    EXPECT_EQ(result.status, status);
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, HasSubstr(reason));
  }

  support::temporary_folder folder;
};

TEST_F(run_command_line, compiles_and_links_several_files_with_the_users_flags) {
  add_file("include/twice.cuh", "__device__ int twice(int x);\nextern __device__ int bias;\n");
  const std::string other =
      add_file("twice.cu", "__device__ int bias = 3;\n__device__ int twice(int x) { return 2 * x; }");
  const std::string main = add_file("main.cu", R"(
    #include <cstdio>
    #include "twice.cuh"
    static_assert(__cplusplus >= 202002L);
    __global__ void k() { printf("%d\n", twice(N) + bias); }
    int main(int argc, char** argv) {
      k<<<1, 1>>>();
      cudaDeviceSynchronize();
      for (int i = 1; i < argc; ++i) puts(argv[i]);
      return 7;
    })");
  const command_result result = run_tool({"run", main, other, "-I", folder.path() / "include", "-DN=20", "-std=c++20",
                                          "-rdc=true", "--", "a b", "--", "-I'$x"});
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(result.out, "43\na b\n--\n-I'$x\n");
  EXPECT_EQ(result.status, 7);
}

TEST_F(run_command_line, linked_files_share_inline_variables_and_count_each_others_registers) {
  add_file("common.cuh", R"(
    inline __device__ int calls;
    template <class T> __device__ T total;
    __device__ void stir(volatile int* data);)");
  const std::string other = add_file("stir.cu", R"(
    #include "common.cuh"
    __device__ void stir(volatile int* data) {
      int live[96];
      for (int i = 0; i < 96; ++i) live[i] = data[i];
      for (int i = 0; i < 96; ++i) data[i] = live[95 - i];
      ++calls;
      total<int> += 2;
    })");
  const std::string main = add_file("main.cu", R"(
    #include <cstdio>
    #include "common.cuh"
    __device__ int data[96];
    __global__ void k() { stir(data), printf("%d %d\n", calls, total<int>); }
    int main() {
      k<<<1, 1024>>>();
      puts(cudaGetErrorName(cudaGetLastError()));
      k<<<1, 1>>>();
    })");
  EXPECT_EQ(run_tool({"run", main, other, "-rdc=true"}).out, "cudaErrorLaunchOutOfResources\n1 2\n");
}

TEST_F(run_command_line, finds_the_librarys_headers_after_the_users) {
  add_file("include/warpmem/warpmem.cuh", "constexpr unsigned own = 0x01020304;\n");
  const std::string main = add_file("main.cu", R"(
    #include <cstdio>
    #include <warpmem/thread/bytes.cuh>
    #include <warpmem/warpmem.cuh>
    __global__ void k() { printf("%08x\n", warpmem::byte_swap(unsigned{own})); }
    int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); })");
  const command_result result = run_tool({"run", main, "-I", folder.path() / "include"});
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(result.out, "04030201\n");
}

TEST_F(run_command_line, paths_and_macros_stay_text) {
  const std::string odd = "a b'c\"d $(false) `e,\u00e9";
  add_file(odd + "/beside.h", "#include <cstdio>\n");
  add_file(odd + "/include/far.h", "");
  const std::string source = add_file(odd + "/" + odd + ".cu",
                                      "#include \"beside.h\"\n#include <far.h>\n__global__ void k() { __trap(); }\n"
                                      "int main() { puts(TEXT); k<<<1, 1>>>(); }\n");
  const command_result result =
      run_tool({"run", source, "-I", folder.path() / odd / "include", "-DTEXT=\"$HOME, `id`\""},
               {{"TMPDIR", folder.path() / odd}});
  EXPECT_EQ(result.out, "$HOME, `id`\n");
  EXPECT_THAT(result.err, HasSubstr(source + ":3\n"));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path() / odd), {}), 3) << "temporary files are left";
}

TEST_F(run_command_line, finds_its_runtime_in_a_moved_prefix) {
  const fs::path prefix = folder.path() / "moved prefix";
  fs::create_directories(prefix / "bin");
  fs::create_directories(prefix / "lib");
  fs::copy(tool_path(), prefix / "bin");
  const std::vector<std::string> command{prefix / "bin" / "warpmem", "run", program_path("faults")};
  EXPECT_THAT(run_command(command).err, HasSubstr("the installation is incomplete"));
  fs::copy(tool_path().parent_path() / "../lib/warpmem", prefix / "lib/warpmem", fs::copy_options::recursive);
  EXPECT_EQ(run_command(command).out, "started\n");
}

TEST_F(run_command_line, reaches_programs_that_another_starts) {
  EXPECT_EQ(run_tool({"run", "env", "--", program_path("faults"), "overrun"}).status, 121);
}

TEST_F(run_command_line, an_interrupt_stops_an_endless_kernel) {
  // Only the tool gets the signal. If it or the program outlived it, the status would be that of the later kill.
  const command_result result = run_command({"timeout", "--foreground", "--preserve-status", "-s", "INT", "-k", "60",
                                             "1", tool_path(), "run", program_path("faults"), "--", "endless"});
  EXPECT_EQ(result.status, 130);
}

TEST_F(run_command_line, a_static_runtime_gets_the_way_to_rebuild) {
  const std::string program = build(empty_kernel, {});
  expect_refusal({"run", program}, 122, "NVCC_APPEND_FLAGS='-cudart shared");
  expect_refusal({"run", "env", "--", program}, 122, program + " has the CUDA runtime linked statically");
}

TEST_F(run_command_line, a_static_runtime_in_a_library_is_found) {
  const std::string library = folder.path() / "libkernels.so";
  fs::rename(build(empty_kernel, {"-shared", "-Xcompiler=-fPIC"}), library);
  const std::string program = folder.path() / "program";
  const std::string rpath = "-Xlinker=-rpath=" + folder.path().string();
  // The library has the main() too, so the program needs no source.
  ASSERT_EQ(run_command({WARPMEM_NVCC, add_file("empty.c", ""), "-cudart=none", "-L", folder.path(), "-lkernels", rpath,
                         "-o", program})
                .status,
            0);
  expect_refusal({"run", program}, 122, library + " has the CUDA runtime linked statically");
}

TEST_F(run_command_line, a_program_with_no_ptx_gets_the_way_to_rebuild) {
  expect_refusal({"run", build(empty_kernel, {"-cudart", "shared", "-gencode", "arch=compute_80,code=sm_80"})}, 122,
                 "no PTX. Rebuild it with -arch=sm_80");
}

TEST_F(run_command_line, takes_a_pasted_nvcc_command_line) {
  const std::string header = add_file("it's $here/first.h", "#define FIRST 1\n");
  add_file("it's $here/system.h", "#include <cstdio>\n");
  const std::string source = add_file("app.txt", R"(
    #include <cuda.h>
    #include <system.h>
    __global__ void k() {
    #ifdef __CUDA_ARCH_FEAT_SM90_ALL
      printf("sm_90a %d %d\n", FIRST, SECOND);
    #endif
    }
    int main() { k<<<1, 1>>>(); return cuCtxSynchronize(); })");
  const fs::path output = folder.path() / "app";
  std::vector<std::string> words = {
      "run", "nvcc", "-isystem", fs::path(header).parent_path(), "--pre-include", header, "-o", output,
      "-x",  "cu",   source};
  std::istringstream flags(
      "-gencode arch=compute_70,code=sm_70 --generate-code=arch=compute_90a,code=[sm_90a,compute_90a] -gencode "
      "arch=compute_120,code=sm_120 -Xptxas -v,-O3 -cudart static --threads 0 -O 2 --define-macro SECOND=2 -m64 "
      "-Xcompiler -Wall,-fPIC -MD -Wno-deprecated-gpu-targets --default-stream per-thread -maxrregcount 64 -c");
  for (std::string each; flags >> each;) words.push_back(each);
  const command_result result = run_tool(words);
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(result.out, "sm_90a 1 2\n");
  EXPECT_FALSE(exists(output));
}

TEST_F(run_command_line, nvccs_flags_choose_the_gpu) {
  const auto device = [](std::vector<std::string> words) {
    words.insert(words.begin(), {"run", "printenv"});
    words.insert(words.end(), {"--", support::variable::architecture});
    return run_tool(words).out;
  };
  EXPECT_EQ(device({"-arch=native"}), "90\n");
  EXPECT_EQ(device({"-arch", "compute_86"}), "86\n");
  EXPECT_EQ(device({"-arch=sm_60"}), "75\n");
  EXPECT_EQ(device({"-arch=sm_120"}), "90\n");
  EXPECT_EQ(device({"-arch=sm_86", "--arch", "sm_80"}), "80\n");
  EXPECT_EQ(device({"--arch", "sm_90a"}), "90\n");
}

TEST_F(run_command_line, a_child_builds_for_the_shared_runtime) {
  // Machine code alone, as a project's own build often asks for.
  const std::string source = add_file("app.cu", "__global__ void k() { __trap(); }\nint main() { k<<<1, 1>>>(); }\n");
  const command_result result =
      run_tool({"run", "sh", "--", "-c", R"("$0" -arch=native -cudart static "$1" -o "$1.out" && "$1.out")",
                WARPMEM_NVCC, source});
  EXPECT_EQ(result.status, 121);
  EXPECT_THAT(result.err, HasSubstr("app.cu:1\n"));
}

TEST_F(run_command_line, a_compile_error_shows_nvccs_message) {
  expect_refusal({"run", add_file("bad.cu", "int main() { return missing; }")}, 125, "bad.cu(1): error");
}

TEST_F(run_command_line, damaged_programs_are_refused) {
  const std::string whole = read_file(program_path("faults"));
  std::string broken = whole;
  const std::string magic = "\x50\xed\x55\xba";
  for (std::size_t at = broken.find(magic); at != std::string::npos; at = broken.find(magic, at + 1))
    broken[at + 13] = 1;
  for (const auto& [bytes, reason] :
       {std::pair{whole.substr(0, 5000), "is damaged: it ends before byte"}, {broken, "damaged fatbin at byte 6"}}) {
    const std::string program = add_file("damaged", bytes);
    fs::permissions(program, fs::perms::owner_all);
    const command_result result = run_tool({"run", program, "--", "overrun"});
    EXPECT_EQ(result.status, 125);
    EXPECT_THAT(result.err, HasSubstr(reason));
  }
}

TEST_F(run_command_line, usage_errors_name_their_cause) {
  const std::string program = program_path("faults");
  expect_refusal({"run"}, 125, "input is required");
  expect_refusal({"run", "missing.cu"}, 125, "there is no file missing.cu");
  expect_refusal({"run", folder.path()}, 125, "there is no file");
  expect_refusal({"run", add_file("notes.txt", "text")}, 125, "neither an executable nor a .cu source file");
  expect_refusal({"run", program, "overrun"}, 125, "arguments go after --");
  expect_refusal({"run", add_file("app.cu", empty_kernel), "100"}, 125, "arguments go after --");
  expect_refusal({"run", program, "-DN=1"}, 125, "compiler flags do not apply");
  expect_refusal({"run", program, "--jsno"}, 125, "--jsno is not an option");
  expect_refusal({"run", "app.cu", "-Xptxas"}, 125, "-Xptxas needs a value");
  expect_refusal({"run", "app.cu", "-arch=hopper"}, 125, "names no architecture");
  expect_refusal({"run", "kernel.ptx"}, 125, "--kernel NAME");
  expect_refusal({"run", "missing.py"}, 125, "there is no file missing.py");
  expect_refusal({"run", program, "--arch", "sm_80a"}, 125, "sm_90a");
  expect_refusal({"run", program, "--arch", "sm_12"}, 125, "sm_75");
  expect_refusal({"run", program, "--max-instructions", "-1"}, 125, "--max-instructions");
}

}  // namespace
}  // namespace warpmem::test
