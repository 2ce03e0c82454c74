# Finds what the library needs, as UNNORM_LIBRARIES, UNNORM_INCLUDE_DIRS and UNNORM_BLAS_OPTIONS.

# Stops, naming the package to install, unless every variable after `package` was found.
function(unnorm_require what package)
  foreach(variable IN LISTS ARGN)
    if(NOT ${variable})
      message(FATAL_ERROR "libunnorm needs ${what}, which was not found (${variable}). "
                          "On Debian or Ubuntu: apt install ${package}")
    endif()
  endforeach()
endfunction()

if(NOT UNNORM_BLAS MATCHES "^(auto|system|openblas|reference|scipy-openblas32)$")
  message(FATAL_ERROR "UNNORM_BLAS must be auto, system, openblas, reference or scipy-openblas32, "
                      "not '${UNNORM_BLAS}'")
endif()
if(UNNORM_BLAS STREQUAL "scipy-openblas32" OR (UNNORM_BLAS STREQUAL "auto" AND SKBUILD))
  include(${CMAKE_CURRENT_LIST_DIR}/scipy_openblas.cmake)
endif()
if(NOT UNNORM_USES_SCIPY_OPENBLAS)
  include(${CMAKE_CURRENT_LIST_DIR}/system_blas.cmake)
endif()

if(UNNORM_OPENMP)
  find_package(OpenMP COMPONENTS C)
  if(NOT UNNORM_OPENMP STREQUAL "auto")
    unnorm_require(OpenMP "libomp-dev (or configure with -DUNNORM_OPENMP=OFF)" OpenMP_C_FOUND)
  endif()
  if(OpenMP_C_FOUND)
    list(APPEND UNNORM_LIBRARIES ${OpenMP_C_LIBRARIES})
  else()
    message(WARNING "The compiler has no OpenMP, so libunnorm will run on one thread.")
  endif()
endif()

list(APPEND UNNORM_LIBRARIES -pthread m)
