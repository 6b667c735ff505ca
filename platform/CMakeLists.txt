find_package(Boost 1.81 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)

snug_library(platform model Boost::headers CLI11::CLI11 nlohmann_json::nlohmann_json OpenSSL::SSL simdjson::simdjson
             spdlog::spdlog)
target_compile_definitions(platform PUBLIC SNUG_VERSION="${PROJECT_VERSION}")
