# The package's CMake file would also bring in its own HTTP server and client.
find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)

snug_library(controller recommender updater cluster ${PROMETHEUS_CORE})
