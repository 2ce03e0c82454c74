file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS *_kernels.c)
list(REMOVE_ITEM sources ${kernel_sources})

set(objects)
macro(add_objects name)
  add_library(${name} OBJECT ${ARGN})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_include_directories(${name} PRIVATE . ../include)
  target_include_directories(${name} SYSTEM PRIVATE ${UNNORM_INCLUDE_DIRS})
  target_compile_definitions(${name} PRIVATE $<$<BOOL:${UNNORM_SLEEF}>:UN_HAVE_SLEEF>)
  target_compile_options(${name} PRIVATE -fno-math-errno)
  list(APPEND objects $<TARGET_OBJECTS:${name}>)
endmacro()

add_objects(unnorm_core ${sources})
target_compile_options(unnorm_core PRIVATE -ffp-contract=off)
if(UNNORM_OPENMP)
  target_link_libraries(unnorm_core PRIVATE OpenMP::OpenMP_C)
endif()

# These must match UN_FOR_EACH_ISA in numeric/dispatch.h.
macro(add_kernels isa vector_bytes)
  string(TOUPPER ${isa} upper_isa)
  foreach(bits 64 32)
    add_objects(unnorm_${isa}_f${bits} ${kernel_sources})
    target_compile_definitions(unnorm_${isa}_f${bits} PRIVATE UN_ISA=${isa} UN_ISA_${upper_isa}
                               UN_VECTOR_BYTES=${vector_bytes} UN_REAL_BITS=${bits})
    target_compile_options(unnorm_${isa}_f${bits} PRIVATE -ffp-contract=fast ${ARGN})
  endforeach()
endmacro()

add_kernels(portable ${UNNORM_PORTABLE_VECTOR_BYTES})
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" UNNORM_X86_64)
check_symbol_exists(__aarch64__ "" UNNORM_AARCH64)
if(UNNORM_SIMD AND UNNORM_X86_64)
  add_kernels(avx2 32 -mavx2 -mfma)
  add_kernels(avx512 64 -mavx512f -mavx512dq -mfma)
elseif(UNNORM_SIMD AND UNNORM_AARCH64)
  add_kernels(neon 16)
endif()

function(add_linked name type)
  add_library(${name} ${type} ${objects})
  target_link_libraries(${name} PRIVATE ${UNNORM_LIBRARIES})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME unnorm LINKER_LANGUAGE C)
  add_library(unnorm::${name} ALIAS ${name})
endfunction()

set(version_script ${PROJECT_SOURCE_DIR}/cmake/unnorm.map)
add_linked(unnorm SHARED)
set_target_properties(unnorm PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${version_script})
target_link_options(unnorm PRIVATE LINKER:--version-script=${version_script})

# The tests and benchmarks link this to reach private functions; UNNORM_STATIC installs it.
add_linked(unnorm_static STATIC)
if(NOT UNNORM_STATIC)
  set_target_properties(unnorm_static PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
