find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)

snug_library(cluster model platform yaml-cpp ZLIB::ZLIB)
