#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "lone/argument.hpp"
#include "support/process.hpp"

namespace warpmem::lone {
namespace {

template <class T>
std::vector<T> values_in(const std::vector<std::byte>& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

struct made {
  std::vector<std::byte> slot, buffer;
};

// `type` is the mangled type of a kernel's only parameter.
made make(const std::string& type, std::uint64_t bytes, const std::string& spec, bool is_struct = false) {
  ptx::function kernel;
  kernel.name = "_Z1k" + type;
  kernel.parameters.emplace_back().size = bytes;
  kernel.parameters[0].is_array = is_struct;
  made result{std::vector<std::byte>(bytes), {}};
  make_argument(spec, parameters_of(kernel).at(0), result.slot, [&](std::uint64_t size) {
    result.buffer.resize(size);
    return device_buffer{0x1000, result.buffer.data()};
  });
  return result;
}

TEST(Argument, ScalarsTakeTheParametersType) {
  EXPECT_EQ(values_in<int>(make("i", 4, "-7").slot), std::vector{-7});
  EXPECT_EQ(values_in<int>(make("i", 4, "1e6").slot), std::vector{1000000});
  EXPECT_EQ(values_in<float>(make("f", 4, "0.5f").slot), std::vector{0.5F});
  EXPECT_EQ(values_in<double>(make("d", 8, "3").slot), std::vector{3.0});
  EXPECT_EQ(values_in<std::uint64_t>(make("m", 8, "0xffffffffffffffff").slot)[0], ~std::uint64_t{0});
  for (const char* wrong : {"", "1.5", "2147483648", "1,000", "ten", "nan", "zeros:4", "f64:1"}) {
    EXPECT_THROW(make("i", 4, wrong), support::failure) << wrong;
  }
  EXPECT_THROW(make("j", 4, "-1"), support::failure);
}

TEST(Argument, BuffersTakeThePointeesType) {
  EXPECT_EQ(values_in<float>(make("PKf", 8, "ramp:3:0.5").buffer), (std::vector{0.0F, 0.5F, 1.0F}));
  EXPECT_EQ(values_in<short>(make("Pf", 8, "i16:ramp:3:-2").buffer), (std::vector<short>{0, -2, -4}));
  EXPECT_EQ(values_in<std::uint16_t>(make("P6__half", 8, "ramp:4").buffer),
            (std::vector<std::uint16_t>{0, 0x3c00, 0x4000, 0x4200}));
  EXPECT_EQ(values_in<std::uint16_t>(make("Pv", 8, "bf16:ramp:2:-1.5").buffer)[1], 0xbfc0);
  EXPECT_EQ(make("P6float3", 8, "zeros:5").buffer.size(), 60);
  EXPECT_EQ(make("P4int2", 8, "zeros:5").buffer.size(), 40);
  EXPECT_EQ(values_in<std::uint8_t>(make("Ph", 8, "ramp:258").buffer).back(), 1);
  const auto [low, high] = std::ranges::minmax(values_in<int>(make("Pi", 8, "random:1000:-3:4").buffer));
  EXPECT_EQ(std::pair(low, high), std::pair(-3, 4));
  for (const char* wrong :
       {"5", "zeros", "zeros:0", "zeros:-1", "zeros:1e30", "zeros:4:1", "random:4", "random:4:2:1", "ones:4"}) {
    EXPECT_THROW(make("Pi", 8, wrong), support::failure) << wrong;
  }
}

TEST(Argument, StructsAreLaidOutAsInC) {
  EXPECT_EQ(values_in<std::uint32_t>(make("1s", 24, "u8:7,f32:zeros:2,i32:9", true).slot),
            (std::vector<std::uint32_t>{7, 0, 0x1000, 0, 9, 0}));
  EXPECT_EQ(values_in<float>(make("6float2", 8, "1,2", true).slot), (std::vector{1.0F, 2.0F}));
  EXPECT_THROW(make("1s", 8, "i32:1,i32:2,i32:3", true), support::failure);
  EXPECT_THROW(make("1s", 8, "1", true), support::failure);
}

TEST(Argument, FilesAreRawValuesAndNeverText) {
  const support::temporary_folder folder;
  const std::string path = folder.path() / "a: b,c.bin";
  const auto read = [&](const std::string& contents, const std::string& type) {
    std::ofstream(path, std::ios::binary) << contents;
    return make(type, 8, "file:" + path).buffer;
  };
  EXPECT_EQ(values_in<int>(read(std::string("\1\0\0\0\2\1\0\0", 8), "Pi")), (std::vector{1, 258}));
  EXPECT_EQ(read("1,2\n", "Pc").size(), 4);
  for (const char* wrong : {"", "\1\2\3", "1,2\n", "\357\273\2771;2\r\n", "\x93NUMPY\1\1"})
    EXPECT_THROW(read(wrong, "Pi"), support::failure) << wrong;
  EXPECT_THROW(make("Pi", 8, "file:" + folder.path().string()), support::failure);
}

TEST(KernelName, MayLeaveOutWhatIsNotAmbiguous) {
  const std::vector<std::string> names = {"_ZN2ns4copyEPf", "_Z4tileIfLi32EEvPT_", "_Z4tileIdLi16EEvPT_", "plain"};
  for (const char* each : {"copy", "ns::copy", "ns::copy(float *)", "_ZN2ns4copyEPf"})
    EXPECT_EQ(kernels_named(names, each), std::vector{names[0]});
  EXPECT_EQ(kernels_named(names, "tile<float,32>"), std::vector{names[1]});
  EXPECT_EQ(kernels_named(names, "tile").size(), 2);
  EXPECT_EQ(kernels_named(names, "plain").size(), 1);
  EXPECT_TRUE(kernels_named(names, "opy").empty());
}

}  // namespace
}  // namespace warpmem::lone
