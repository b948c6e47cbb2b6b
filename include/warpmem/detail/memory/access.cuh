// Single loads and stores of 1 to 16 aligned bytes, with a cache operator and an L2 eviction priority.
#pragma once

#include <warpmem/detail/base/words.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

enum class cache_mark { none, read_once, reused };
enum class load_path { coherent, readonly, l2_only };

// Eviction priorities arrived with sm_80.
template <cache_mark Mark>
inline constexpr bool hinted = Mark != cache_mark::none && WARPMEM_ARCH >= 800;

template <cache_mark Mark>
WARPMEM_DEVICE unsigned long long cache_policy() {
  unsigned long long policy;
  if constexpr (Mark == cache_mark::read_once) {
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  } else {
    asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
  }
  return policy;
}

WARPMEM_DEVICE unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

WARPMEM_DEVICE char* shared_pointer(unsigned address) { return static_cast<char*>(__cvta_shared_to_generic(address)); }

template <int Width>
using word_type = cuda::std::conditional_t<
    (Width > 4), cuda::std::conditional_t<Width == 16, uint4, uint2>,
    cuda::std::conditional_t<Width == 4, unsigned,
                             cuda::std::conditional_t<Width == 2, unsigned short, unsigned char>>>;

// An instruction's name must be a literal, so only a macro can share the five widths.
#define WARPMEM_HINTED_LOAD(name)                                                                             \
  if constexpr (Width == 16) {                                                                                \
    asm volatile(name ".L2::cache_hint.v4.b32 {%0, %1, %2, %3}, [%4], %5;"                                    \
                 : "=r"(v.at[0]), "=r"(v.at[1]), "=r"(v.at[2]), "=r"(v.at[3])                                 \
                 : "l"(at), "l"(policy)                                                                       \
                 : "memory");                                                                                 \
  } else if constexpr (Width == 8) {                                                                          \
    asm volatile(name ".L2::cache_hint.v2.b32 {%0, %1}, [%2], %3;"                                            \
                 : "=r"(v.at[0]), "=r"(v.at[1])                                                               \
                 : "l"(at), "l"(policy)                                                                       \
                 : "memory");                                                                                 \
  } else if constexpr (Width == 4) {                                                                          \
    asm volatile(name ".L2::cache_hint.b32 %0, [%1], %2;" : "=r"(v.at[0]) : "l"(at), "l"(policy) : "memory"); \
  } else if constexpr (Width == 2) {                                                                          \
    asm volatile(name ".L2::cache_hint.u16 %0, [%1], %2;" : "=r"(v.at[0]) : "l"(at), "l"(policy) : "memory"); \
  } else {                                                                                                    \
    asm volatile(name ".L2::cache_hint.u8 %0, [%1], %2;" : "=r"(v.at[0]) : "l"(at), "l"(policy) : "memory");  \
  }

// With the default arguments this serves any address space. Any others need global memory.
template <cache_mark Mark = cache_mark::none, load_path Path = load_path::coherent>
struct access {
  template <int Width>
  WARPMEM_DEVICE words_for<Width> load(const char* from) const {
    if constexpr (hinted<Mark>) {
      words_for<Width> v;
      const size_t at = __cvta_generic_to_global(from);
      const unsigned long long policy = cache_policy<Mark>();
      if constexpr (Path == load_path::readonly) {
        WARPMEM_HINTED_LOAD("ld.global.nc")
      } else if constexpr (Path == load_path::l2_only) {
        WARPMEM_HINTED_LOAD("ld.global.cg")
      } else {
        WARPMEM_HINTED_LOAD("ld.global")
      }
      return v;
    } else {
      const auto* word = reinterpret_cast<const word_type<Width>*>(from);
      if constexpr (Path == load_path::readonly) {
        return unpack(__ldg(word));
      } else if constexpr (Path == load_path::l2_only) {
        return unpack(__ldcg(word));
      } else {
        return unpack(*word);
      }
    }
  }

  template <int Width>
  WARPMEM_DEVICE void store(char* to, const words_for<Width>& v) const {
    if constexpr (hinted<Mark>) {
      store_hinted<Width>(__cvta_generic_to_global(to), v, cache_policy<Mark>());
    } else if constexpr (Width == 16) {
      *reinterpret_cast<uint4*>(to) = uint4{v.at[0], v.at[1], v.at[2], v.at[3]};
    } else if constexpr (Width == 8) {
      *reinterpret_cast<uint2*>(to) = uint2{v.at[0], v.at[1]};
    } else {
      *reinterpret_cast<word_type<Width>*>(to) = static_cast<word_type<Width>>(v.at[0]);
    }
  }

 private:
  static WARPMEM_DEVICE words<4> unpack(uint4 v) { return {{v.x, v.y, v.z, v.w}}; }
  static WARPMEM_DEVICE words<2> unpack(uint2 v) { return {{v.x, v.y}}; }
  static WARPMEM_DEVICE words<1> unpack(unsigned v) { return {{v}}; }

  template <int Width>
  static WARPMEM_DEVICE void store_hinted(size_t at, const words_for<Width>& v, unsigned long long policy) {
    if constexpr (Width == 16) {
      asm volatile("st.global.L2::cache_hint.v4.b32 [%0], {%1, %2, %3, %4}, %5;" ::"l"(at), "r"(v.at[0]), "r"(v.at[1]),
                   "r"(v.at[2]), "r"(v.at[3]), "l"(policy)
                   : "memory");
    } else if constexpr (Width == 8) {
      asm volatile("st.global.L2::cache_hint.v2.b32 [%0], {%1, %2}, %3;" ::"l"(at), "r"(v.at[0]), "r"(v.at[1]),
                   "l"(policy)
                   : "memory");
    } else if constexpr (Width == 4) {
      asm volatile("st.global.L2::cache_hint.b32 [%0], %1, %2;" ::"l"(at), "r"(v.at[0]), "l"(policy) : "memory");
    } else if constexpr (Width == 2) {
      asm volatile("st.global.L2::cache_hint.u16 [%0], %1, %2;" ::"l"(at), "r"(v.at[0]), "l"(policy) : "memory");
    } else {
      asm volatile("st.global.L2::cache_hint.u8 [%0], %1, %2;" ::"l"(at), "r"(v.at[0]), "l"(policy) : "memory");
    }
  }
};

#undef WARPMEM_HINTED_LOAD

}  // namespace detail
WARPMEM_NAMESPACE_END
