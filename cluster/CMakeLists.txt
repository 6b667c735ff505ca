find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
find_library(CCTZ cctz REQUIRED)

snug_library(cluster model platform ${CCTZ} yaml-cpp ZLIB::ZLIB)
