find_package(Boost 1.81 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
# The package's CMake file would also bring in its own HTTP server and client.
find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)

snug_library(controller model recommender updater Boost::headers CLI11::CLI11 nlohmann_json::nlohmann_json
             OpenSSL::SSL simdjson::simdjson spdlog::spdlog yaml-cpp ZLIB::ZLIB ${PROMETHEUS_CORE})

add_executable(snug main.cpp)
target_link_libraries(snug PRIVATE controller)
set_source_files_properties(cli/parser.cpp cli/run.cpp PROPERTIES COMPILE_DEFINITIONS SNUG_VERSION="${PROJECT_VERSION}")
