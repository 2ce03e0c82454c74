add_executable(bench_pass pass.c)
target_include_directories(bench_pass PRIVATE ../lib)
target_link_libraries(bench_pass PRIVATE unnorm_static m)
