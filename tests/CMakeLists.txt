find_path(UNNORM_CMOCKA_INCLUDE_DIR cmocka.h)
find_library(UNNORM_CMOCKA_LIBRARY cmocka)
unnorm_require("CMocka for its tests" "libcmocka-dev (or configure with -DBUILD_TESTING=OFF)"
               UNNORM_CMOCKA_LIBRARY UNNORM_CMOCKA_INCLUDE_DIR)

# support/allocations.c stands between the system and this copy of memory.c, which the linker takes
# in place of the library's.
set_property(SOURCE ../lib/base/memory.c PROPERTY COMPILE_DEFINITIONS
             un_system_allocate=watched_allocate un_system_release=watched_release
             un_system_installed_memory=pretended_memory)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
list(FILTER support_sources EXCLUDE REGEX ${UNNORM_FOREIGN_SOURCES})
add_library(test_support OBJECT ${support_sources} ../lib/base/memory.c)
target_include_directories(test_support PUBLIC . ../lib)
target_include_directories(test_support SYSTEM PUBLIC ${UNNORM_CMOCKA_INCLUDE_DIR})
target_link_libraries(test_support PUBLIC unnorm_static ${UNNORM_CMOCKA_LIBRARY} m)
target_link_options(test_support PUBLIC $<$<PLATFORM_ID:Windows>:LINKER:--wrap=main>)
target_compile_definitions(test_support PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

file(GLOB_RECURSE suites CONFIGURE_DEPENDS test_*.c)
list(FILTER suites EXCLUDE REGEX ${UNNORM_FOREIGN_SOURCES})
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  add_executable(${name} ${suite})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT OMP_WAIT_POLICY=passive)
endforeach()

set(objects)
unnorm_add_kernels(vector_functions numeric/vector_functions_kernels.c)
target_sources(test_vector_math PRIVATE ${objects})

add_executable(make_fixtures fixtures/make_fixtures.c)
target_link_libraries(make_fixtures PRIVATE test_support)
add_executable(copy_model fixtures/copy_model.c)
target_link_libraries(copy_model PRIVATE unnorm::unnorm)

add_executable(fuzz_loader fuzz/load_model.c)
target_include_directories(fuzz_loader PRIVATE ../lib)
target_link_libraries(fuzz_loader PRIVATE unnorm_static)
if(CMAKE_C_FLAGS MATCHES fuzzer)
  target_link_options(fuzz_loader PRIVATE -fsanitize=fuzzer)
else()
  target_sources(fuzz_loader PRIVATE fuzz/replay.c)
endif()
file(GLOB findings CONFIGURE_DEPENDS fuzz/found/* fixtures/*/*.unnorm)
add_test(NAME fuzz_findings COMMAND fuzz_loader ${findings})
set_tests_properties(fuzz_findings PROPERTIES TIMEOUT 120)

# Built here too, so that the linter knows its flags.
add_executable(consumer install/consumer.c)
target_link_libraries(consumer PRIVATE unnorm::unnorm)

if(UNNORM_EXAMPLES)
  add_test(NAME examples COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/examples.sh
           ${PROJECT_BINARY_DIR}/examples ${PROJECT_SOURCE_DIR}/examples/data)
endif()
if(NOT CMAKE_C_FLAGS MATCHES sanitize AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME install COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/install/run.sh
           ${PROJECT_BINARY_DIR})
endif()

# MPI's own leaks would fail the sanitizers.
find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND AND NOT CMAKE_C_FLAGS MATCHES sanitize AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(mpi)
endif()
