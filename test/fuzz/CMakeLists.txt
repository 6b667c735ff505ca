# The preset `sanitize` gives the libraries the counters that guide these.
add_library(fuzz_support OBJECT fuzz.cpp)
target_link_libraries(fuzz_support PUBLIC cli)
target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer)
target_compile_definitions(fuzz_support PRIVATE SNUG_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
foreach(source ${targets})
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
endforeach()
