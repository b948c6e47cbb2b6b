// The functions that the driver provides to device code: vprintf, __assertfail, malloc and free.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "executor/instructions/instructions.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {
namespace {

// One lane's call.
class invocation {
 public:
  invocation(warp& w, const op& o, unsigned lane) : w(w), o(o), lane(lane), site_(w.current->code->calls[o.value]) {}

  [[nodiscard]] std::uint64_t argument(std::size_t position) const {
    if (position >= site_.arguments.size()) raise_fault(w, o, lane, "a system call has too few arguments", {});
    std::uint64_t value = 0;
    const byte_range& range = site_.arguments[position];
    std::memcpy(&value, w.current->memory_of(lane) + range.offset, std::min(range.size, 8U));
    return value;
  }

  void set_result(std::uint64_t value) const {
    if (site_.results.empty()) return;
    std::memcpy(w.current->memory_of(lane) + site_.results[0].offset, &value, std::min(site_.results[0].size, 8U));
  }

  template <class T>
  [[nodiscard]] T read(std::uint64_t address) const {
    T value;
    const access what{access_kind::load, ptx::state_space::generic, sizeof value, 1, false};
    const std::byte* bytes = locate_one(w, o, lane, what, address);
    notify_print(w, o, lane, address, sizeof value);
    std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
    return value;
  }

  [[nodiscard]] std::string string_at(std::uint64_t address, std::size_t limit = SIZE_MAX) const {
    if (address == 0) return "(null)";
    std::string text;
    for (char c = 0; text.size() < limit && (c = read<char>(address + text.size())) != 0;) text += c;
    return text;
  }

  warp& w;
  const op& o;
  unsigned lane;

 private:
  const call_site& site_;
};

class printer {
 public:
  explicit printer(const invocation& call) : call_(call), next_(call.argument(1)) {
    const std::string format = call.string_at(call.argument(0));
    for (std::size_t i = 0; i < format.size(); ++i) {
      const std::size_t end =
          format[i] == '%' ? format.find_first_not_of("-+ #0123456789.*hlLzjt", i + 1) : std::string::npos;
      if (end == std::string::npos) {
        text += format[i];
        continue;
      }
      convert(format.substr(i, end - i), format[end]);
      i = end;
    }
  }

  std::string text;
  unsigned arguments = 0;

 private:
  template <class T>
  T take() {
    ++arguments;
    next_ = (next_ + sizeof(T) - 1) / sizeof(T) * sizeof(T) + sizeof(T);
    return call_.read<T>(next_ - sizeof(T));
  }

  template <class T>
  void append(const std::string& specification, T value) {
    std::array<char, 1 << 14> buffer;  // a longer field is cut short
    const int length = std::snprintf(buffer.data(), buffer.size(), specification.c_str(), value);
    text.append(buffer.data(), std::clamp<int>(length, 0, buffer.size() - 1));
  }

  void convert(const std::string& prefix, char conversion) {
    std::string specification;
    for (const char c : prefix) {
      if (c == '*') {
        const int number = take<int>();
        if (number < 0 && specification.ends_with('.')) {
          specification.pop_back();  // a negative precision counts as none
        } else {
          specification += std::to_string(number);
        }
      } else if (std::string_view("hlLzjt").find(c) == std::string_view::npos) {
        specification += c;
      }
    }
    const auto is_one_of = [&](std::string_view list) { return list.find(conversion) != std::string_view::npos; };
    if (is_one_of("diouxX") && prefix.find_first_of("lLzjt") != std::string::npos) {
      append(specification + "ll" + conversion, take<long long>());
    } else if (is_one_of("diouxXc")) {
      const std::size_t shorts = conversion == 'c' ? 0 : std::min<std::size_t>(std::ranges::count(prefix, 'h'), 2);
      append(specification + std::string(shorts, 'h') + conversion, take<int>());
    } else if (is_one_of("eEfFgGaA")) {
      append(specification + conversion, take<double>());
    } else if (conversion == 'p') {
      append(specification + conversion, take<void*>());
    } else if (conversion == 's') {
      // With a precision, the string need not end.
      const std::size_t dot = specification.find('.');
      const std::size_t limit =
          dot == std::string::npos ? SIZE_MAX : std::strtoull(&specification[dot + 1], nullptr, 10);
      append(specification + conversion, call_.string_at(take<std::uint64_t>(), limit).c_str());
    } else {
      text += conversion == '%' ? "%" : prefix + conversion;
    }
  }

  const invocation& call_;
  std::uint64_t next_;
};

void print(const invocation& call) {
  if (call.argument(0) == 0) return call.set_result(UINT64_MAX);
  const printer formatted(call);
  const auto& on_print = call.w.runner.launch.machine.settings.on_print;
  on_print ? on_print(formatted.text) : void(std::fwrite(formatted.text.data(), 1, formatted.text.size(), stdout));
  call.set_result(formatted.arguments);
}

void fail_assertion(const invocation& call) {
  raise_assertion(call.w, call.o, call.lane, "device assertion failed: " + call.string_at(call.argument(0)),
                  fmt::format("the assertion is at {}:{}, in {}", call.string_at(call.argument(1)),
                              static_cast<std::uint32_t>(call.argument(2)), call.string_at(call.argument(3))));
}

void allocate(const invocation& call) {
  device_resources& machine = call.w.runner.launch.machine;
  machine.has_used_heap = true;
  const std::uint64_t size = call.argument(0), limit = machine.settings.heap_bytes;
  const bool fits = size <= limit && machine.memory().bytes_in_use(memory_kind::heap) <= limit - size;
  const allocation* made = fits ? machine.memory().allocate(size, memory_kind::heap) : nullptr;
  call.set_result(made != nullptr ? made->address : 0);
}

void release(const invocation& call) {
  const std::uint64_t address = call.argument(0);
  if (address == 0) return;
  global_memory& memory = call.w.runner.launch.machine.memory();
  const allocation* found = memory.nearest(address);
  if (found == nullptr || found->address != address || found->kind != memory_kind::heap || found->host == nullptr) {
    raise_fault(call.w, call.o, call.lane, "free of a pointer that is not a live result of a kernel's malloc",
                fmt::format("the pointer is {:#x}; the nearest allocation is {}", address,
                            found != nullptr ? describe(*found) : "none"));
  }
  memory.release(address);
  call.w.runner.recent_regions = {};
}

template <void (*Function)(const invocation&)>
const op* for_each_caller(warp& w, const op& o, lane_mask lanes) {
  for (const unsigned lane : lanes_of{lanes}) Function(invocation(w, o, lane));
  return &o + 1;
}

}  // namespace

handler find_system_call(builder& b, const std::string& name) {
  if (name == "__assertfail") return for_each_caller<fail_assertion>;
  const handler found = name == "vprintf"  ? for_each_caller<print>
                        : name == "malloc" ? for_each_caller<allocate>
                        : name == "free"   ? for_each_caller<release>
                                           : nullptr;
  // Their effects show the order of the blocks.
  if (found != nullptr) b.whole.is_ordered = true;
  return found;
}

}  // namespace warpmem::executor
