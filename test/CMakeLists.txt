find_package(Catch2 2 REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

add_library(test_main OBJECT unit/main.cpp)
target_link_libraries(test_main PRIVATE Catch2::Catch2)

# Prints random results of `fit`, which a cluster test sends to the API server.
add_executable(fit_samples cluster/fit_samples.cpp unit/model/fit_cases.cpp)
target_link_libraries(fit_samples PRIVATE model)

# One program per source folder, so each links only what that folder may depend on.
add_custom_target(unit_tests)
foreach(part model recommender updater controller)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/${part}/*.cpp)
  add_executable(${part}_tests ${sources} $<TARGET_OBJECTS:test_main>)
  unite_by_folder(${part}_tests ${sources})
  target_link_libraries(${part}_tests PRIVATE ${part} Catch2::Catch2 ${RAPIDCHECK})
  # Test bodies run once; optimising them would only slow the build.
  target_compile_options(${part}_tests PRIVATE -O0)
  add_dependencies(unit_tests ${part}_tests)
  add_test(NAME ${part} COMMAND ${part}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${part} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endforeach()

# The simulated cluster is no test body: it runs ten thousand times.
file(GLOB simulation CONFIGURE_DEPENDS unit/updater/simulation/*.cpp)
set_source_files_properties(${simulation} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

add_subdirectory(fuzz)
