// What a plan may ask of the host. A message is the request and then its arguments, and the answer replaces the request.
#pragma once

namespace warpmem::python {

enum class request : unsigned char {
  device_attribute,
  kernel_attribute,
  set_kernel_attribute,
  stream_attribute,
  fill,
  launch,
  report,  // ends the plan: its status, and the scratch memory that it needs but did not get
};

}  // namespace warpmem::python
