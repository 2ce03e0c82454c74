add_executable(bench_pass pass.c)
target_include_directories(bench_pass PRIVATE ../lib)
target_link_libraries(bench_pass PRIVATE unnorm_static m)

add_executable(bench_one_row one_row.c)
target_link_libraries(bench_one_row PRIVATE unnorm m)
