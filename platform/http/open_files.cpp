#include "platform/http/open_files.h"

#include <sys/resource.h>

#include <algorithm>

namespace snug::http {

std::size_t allow_open_files(std::size_t wanted) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{.rlim_cur = std::clamp<rlim_t>(wanted, limit.rlim_cur, limit.rlim_max),
                      .rlim_max = limit.rlim_max};
  return ::setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace snug::http
