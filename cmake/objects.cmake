# How the library's sources are compiled.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" UNNORM_X86_64)
check_symbol_exists(__aarch64__ "" UNNORM_AARCH64)

# Matches the files that are written for another operating system.
if(WIN32)
  set(UNNORM_FOREIGN_SOURCES "system_posix[a-z_]*[.]c$")
else()
  set(UNNORM_FOREIGN_SOURCES "system_windows[a-z_]*[.]c$")
endif()

# On Windows, GCC spills wide vectors to a stack that it has not aligned for them (its bug 54412).
if(WIN32 AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  set(UNNORM_AVX_OPTIONS -Wa,-muse-unaligned-vector-move)
endif()

# Compiles the sources after `name`, and appends the results to the caller's `objects`.
macro(unnorm_add_objects name)
  add_library(${name} OBJECT ${ARGN})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_include_directories(${name} PRIVATE . ${PROJECT_SOURCE_DIR}/lib
                                             ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${name} PRIVATE -fno-math-errno)
  list(APPEND objects $<TARGET_OBJECTS:${name}>)
endmacro()

macro(unnorm_add_precisions name sources isa vector_bytes)
  string(TOUPPER ${isa} upper_isa)
  foreach(bits 64 32)
    set(target ${name}_${isa}_f${bits})
    unnorm_add_objects(${target} ${sources})
    target_compile_definitions(${target} PRIVATE UN_ISA=${isa} UN_ISA_${upper_isa}
                               UN_VECTOR_BYTES=${vector_bytes} UN_REAL_BITS=${bits})
    target_compile_options(${target} PRIVATE -ffp-contract=fast ${ARGN})
  endforeach()
endmacro()

# The same, once for each precision and each of UN_FOR_EACH_ISA in lib/numeric/dispatch.h.
macro(unnorm_add_kernels name)
  unnorm_add_precisions(${name} "${ARGN}" portable ${UNNORM_PORTABLE_VECTOR_BYTES})
  if(UNNORM_SIMD AND UNNORM_X86_64)
    unnorm_add_precisions(${name} "${ARGN}" avx2 32 -mavx2 -mfma ${UNNORM_AVX_OPTIONS})
    unnorm_add_precisions(${name} "${ARGN}" avx512 64 -mavx512f -mavx512dq -mfma
                          ${UNNORM_AVX_OPTIONS})
  elseif(UNNORM_SIMD AND UNNORM_AARCH64)
    unnorm_add_precisions(${name} "${ARGN}" neon 16)
  endif()
endmacro()
