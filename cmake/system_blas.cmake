# The system's CBLAS and LAPACKE.
include(CheckFunctionExists)
include(CMakePushCheckState)

find_path(UNNORM_CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas cblas)
if(NOT UNNORM_BLAS STREQUAL "reference")
  find_library(UNNORM_OPENBLAS_LIBRARY openblas)
endif()
if(UNNORM_BLAS STREQUAL "openblas" OR (NOT UNNORM_BLAS STREQUAL "reference" AND UNNORM_OPENBLAS_LIBRARY))
  unnorm_require(OpenBLAS libopenblas-dev UNNORM_OPENBLAS_LIBRARY UNNORM_CBLAS_INCLUDE_DIR)
  set(UNNORM_LIBRARIES ${UNNORM_OPENBLAS_LIBRARY})
else()
  # Debian keeps the reference libraries in subfolders; the usual names may lead to another BLAS.
  find_library(UNNORM_CBLAS_LIBRARY NAMES cblas blas PATH_SUFFIXES blas)
  find_library(UNNORM_LAPACK_LIBRARY lapack PATH_SUFFIXES lapack)
  unnorm_require("CBLAS and LAPACK" "libopenblas-dev, or libblas-dev and liblapack-dev"
                 UNNORM_CBLAS_LIBRARY UNNORM_LAPACK_LIBRARY UNNORM_CBLAS_INCLUDE_DIR)
  set(UNNORM_LIBRARIES ${UNNORM_LAPACK_LIBRARY} ${UNNORM_CBLAS_LIBRARY})
endif()

# OpenBLAS has LAPACKE inside unless, as in Debian, it was built without.
cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_LIBRARIES ${UNNORM_LIBRARIES} -pthread m)
set(CMAKE_REQUIRED_QUIET ON)
unset(UNNORM_BLAS_HAS_LAPACKE CACHE)
check_function_exists(LAPACKE_dsyevd_work UNNORM_BLAS_HAS_LAPACKE)
unset(UNNORM_BLAS_IS_OPENBLAS CACHE)
if(WIN32 OR APPLE) # Elsewhere the library finds out at run time.
  check_function_exists(openblas_get_parallel UNNORM_BLAS_IS_OPENBLAS)
endif()
cmake_pop_check_state()
if(UNNORM_BLAS_IS_OPENBLAS)
  set(UNNORM_BLAS_OPTIONS -DUN_LINKS_OPENBLAS)
endif()
if(NOT UNNORM_BLAS_HAS_LAPACKE)
  find_library(UNNORM_LAPACKE_LIBRARY lapacke)
  unnorm_require(LAPACKE liblapacke-dev UNNORM_LAPACKE_LIBRARY)
  list(PREPEND UNNORM_LIBRARIES ${UNNORM_LAPACKE_LIBRARY})
endif()
find_path(UNNORM_LAPACKE_INCLUDE_DIR lapacke.h HINTS ${UNNORM_CBLAS_INCLUDE_DIR}
          PATH_SUFFIXES openblas lapacke)
unnorm_require(LAPACKE liblapacke-dev UNNORM_LAPACKE_INCLUDE_DIR)

set(UNNORM_INCLUDE_DIRS ${UNNORM_CBLAS_INCLUDE_DIR} ${UNNORM_LAPACKE_INCLUDE_DIR})
