# Only the code that reads the input is instrumented. The rest comes from the ordinary libraries.
set(instrumented
    model/*.cpp updater/*.cpp platform/json/*.cpp controller/loops/workload_view.cpp
    cluster/usage/kubelet_scrape.cpp controller/loops/checkpoint.cpp)
foreach(name cache decode_* fields following lookup neighbours records vpa_validation workload_lookup)
  list(APPEND instrumented cluster/cache/${name}.cpp)
endforeach()
foreach(name pod_patch reviewer ruling)
  list(APPEND instrumented controller/admission/${name}.cpp)
endforeach()
foreach(name cells csv trace_file)
  list(APPEND instrumented cli/replay/${name}.cpp)
endforeach()
list(TRANSFORM instrumented PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${instrumented})

add_library(fuzzed STATIC ${sources})
set_target_properties(fuzzed PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD ON)
unite_by_folder(fuzzed ${sources})
target_compile_options(fuzzed PUBLIC -O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined
                                     -fno-sanitize-recover=all)
target_compile_options(fuzzed PRIVATE $<TARGET_PROPERTY:updater,COMPILE_OPTIONS>)
target_link_options(fuzzed PUBLIC -fsanitize=fuzzer,address,undefined)
target_link_libraries(fuzzed PUBLIC cli)

add_library(fuzz_support OBJECT fuzz.cpp)
target_link_libraries(fuzz_support PUBLIC fuzzed)
target_compile_definitions(fuzz_support PRIVATE SNUG_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
foreach(source ${targets})
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
endforeach()
