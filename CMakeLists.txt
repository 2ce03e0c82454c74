cmake_minimum_required(VERSION 3.21)

file(STRINGS include/unnorm/version.h version_line REGEX "define UNNORM_VERSION \"")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(unnorm VERSION ${version} LANGUAGES C
        DESCRIPTION "Fits unnormalised and latent-cause probability models")

if(NOT CMAKE_C_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM" OR MSVC)
  message(FATAL_ERROR "libunnorm is written with the vector extensions of GCC and Clang, which "
                      "${CMAKE_C_COMPILER} lacks. Name another compiler in the environment "
                      "variable CC; on Windows, MinGW's gcc.")
endif()

option(UNNORM_OPENMP "Use threads; 'auto' does without them if the compiler has no OpenMP" ON)
option(UNNORM_SLEEF "Has no effect: the vector functions are the library's own" OFF)
option(UNNORM_SIMD "Build kernels for AVX2 and AVX-512, or NEON, beside the portable ones" ON)
option(UNNORM_STATIC "Also build libunnorm.a" OFF)
option(UNNORM_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(UNNORM_BENCHMARKS "Build the C benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(UNNORM_WERROR "Treat warnings as errors" OFF)
set(UNNORM_BLAS auto CACHE STRING "auto, system, openblas, reference or scipy-openblas32")
set(UNNORM_PORTABLE_VECTOR_BYTES 16 CACHE STRING "The width of the portable kernels' vectors")
mark_as_advanced(UNNORM_SLEEF UNNORM_PORTABLE_VECTOR_BYTES)

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release or RelWithDebInfo" FORCE)
  endif()
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_definitions($<IF:$<PLATFORM_ID:Windows>,_USE_MATH_DEFINES,_DEFAULT_SOURCE>
                        $<$<NOT:$<BOOL:${UNNORM_SIMD}>>:UN_PORTABLE_ONLY>)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers $<$<BOOL:${UNNORM_WERROR}>:-Werror>)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/objects.cmake)
add_subdirectory(lib)
if(SKBUILD)
  include(cmake/wheel.cmake)
else()
  include(cmake/install.cmake)
endif()

if(UNNORM_EXAMPLES)
  add_subdirectory(examples)
endif()
if(UNNORM_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
