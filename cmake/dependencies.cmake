# Finds what the library needs, as UNNORM_LIBRARIES and UNNORM_INCLUDE_DIRS.

# Stops, naming the package to install, unless every variable after `package` was found.
function(unnorm_require what package)
  foreach(variable IN LISTS ARGN)
    if(NOT ${variable})
      message(FATAL_ERROR "libunnorm needs ${what}, which was not found (${variable}). "
                          "On Debian or Ubuntu: apt install ${package}")
    endif()
  endforeach()
endfunction()

if(NOT UNNORM_BLAS MATCHES "^(auto|openblas|reference)$")
  message(FATAL_ERROR "UNNORM_BLAS must be auto, openblas or reference, not '${UNNORM_BLAS}'")
endif()
find_path(UNNORM_CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas cblas)
if(NOT UNNORM_BLAS STREQUAL "reference")
  find_library(UNNORM_OPENBLAS_LIBRARY openblas)
endif()
if(UNNORM_BLAS STREQUAL "openblas" OR (UNNORM_BLAS STREQUAL "auto" AND UNNORM_OPENBLAS_LIBRARY))
  unnorm_require(OpenBLAS libopenblas-dev UNNORM_OPENBLAS_LIBRARY UNNORM_CBLAS_INCLUDE_DIR)
  set(UNNORM_BLAS_LIBRARIES ${UNNORM_OPENBLAS_LIBRARY})
else()
  # Debian keeps the reference libraries in subfolders; the usual names may lead to another BLAS.
  find_library(UNNORM_CBLAS_LIBRARY NAMES cblas blas PATH_SUFFIXES blas)
  find_library(UNNORM_LAPACK_LIBRARY lapack PATH_SUFFIXES lapack)
  unnorm_require("CBLAS and LAPACK" "libopenblas-dev, or libblas-dev and liblapack-dev"
                 UNNORM_CBLAS_LIBRARY UNNORM_LAPACK_LIBRARY UNNORM_CBLAS_INCLUDE_DIR)
  set(UNNORM_BLAS_LIBRARIES ${UNNORM_LAPACK_LIBRARY} ${UNNORM_CBLAS_LIBRARY})
endif()

find_path(UNNORM_LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas lapacke)
find_library(UNNORM_LAPACKE_LIBRARY lapacke)
unnorm_require(LAPACKE liblapacke-dev UNNORM_LAPACKE_LIBRARY UNNORM_LAPACKE_INCLUDE_DIR)

set(UNNORM_INCLUDE_DIRS ${UNNORM_CBLAS_INCLUDE_DIR} ${UNNORM_LAPACKE_INCLUDE_DIR})
set(UNNORM_LIBRARIES ${UNNORM_LAPACKE_LIBRARY} ${UNNORM_BLAS_LIBRARIES})

if(UNNORM_SLEEF)
  find_path(UNNORM_SLEEF_INCLUDE_DIR sleef.h)
  find_library(UNNORM_SLEEF_LIBRARY sleef)
  unnorm_require(SLEEF "libsleef-dev (or configure with -DUNNORM_SLEEF=OFF, which is slower)"
                 UNNORM_SLEEF_LIBRARY UNNORM_SLEEF_INCLUDE_DIR)
  list(APPEND UNNORM_INCLUDE_DIRS ${UNNORM_SLEEF_INCLUDE_DIR})
  list(APPEND UNNORM_LIBRARIES ${UNNORM_SLEEF_LIBRARY})
endif()

if(UNNORM_OPENMP)
  find_package(OpenMP COMPONENTS C)
  unnorm_require(OpenMP "libomp-dev (or configure with -DUNNORM_OPENMP=OFF)" OpenMP_C_FOUND)
  list(APPEND UNNORM_LIBRARIES ${OpenMP_C_LIBRARIES})
endif()

list(APPEND UNNORM_LIBRARIES -pthread m)
