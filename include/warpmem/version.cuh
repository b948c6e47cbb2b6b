// The release's number, and the namespace that holds it.
#pragma once

#define WARPMEM_VERSION_MAJOR 0
#define WARPMEM_VERSION_MINOR 2
#define WARPMEM_VERSION_PATCH 0

// One number to compare: 10203 is release 1.2.3.
#define WARPMEM_VERSION (WARPMEM_VERSION_MAJOR * 10000 + WARPMEM_VERSION_MINOR * 100 + WARPMEM_VERSION_PATCH)

#define WARPMEM_DETAIL_JOIN(major, minor, patch) v##major##_##minor##_##patch
#define WARPMEM_DETAIL_RELEASE(major, minor, patch) WARPMEM_DETAIL_JOIN(major, minor, patch)

// Every name lies in an inline namespace that is named for the release, so that two releases can share a process.
#define WARPMEM_NAMESPACE_BEGIN \
  namespace warpmem {           \
  inline namespace WARPMEM_DETAIL_RELEASE(WARPMEM_VERSION_MAJOR, WARPMEM_VERSION_MINOR, WARPMEM_VERSION_PATCH) {
#define WARPMEM_NAMESPACE_END \
  }                           \
  }
