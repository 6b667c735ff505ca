snug_library(cli controller)

add_executable(snug main.cpp)
target_link_libraries(snug PRIVATE cli)
