add_executable(bench_pass pass.c)
target_include_directories(bench_pass PRIVATE ../lib)
target_link_libraries(bench_pass PRIVATE unnorm_static m)

add_executable(bench_one_row one_row.c)
target_link_libraries(bench_one_row PRIVATE unnorm m)

# bench/run compiles this for itself; the target tells clang-tidy how.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_library(hide_avx512 OBJECT EXCLUDE_FROM_ALL hide_avx512.c)
  target_compile_definitions(hide_avx512 PRIVATE _GNU_SOURCE)
endif()
