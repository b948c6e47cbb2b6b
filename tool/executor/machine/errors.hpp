#pragma once

#include <stdexcept>

namespace warpmem::executor {

// The kernel did something that is an error on a GPU. what() is the whole report, on several lines.
class fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A fault that the kernel raised itself, with an assertion or a trap.
class assertion : public fault {
 public:
  using fault::fault;
};

// The program reached something that a GPU can do and the executor cannot.
class unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace warpmem::executor
