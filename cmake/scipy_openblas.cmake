# The OpenBLAS of the Python package scipy-openblas32. Sets UNNORM_USES_SCIPY_OPENBLAS if it is there.
set(UNNORM_SCIPY_OPENBLAS_DIR "" CACHE PATH "The folder scipy_openblas32; by default, Python's")

# The answer is not cached, since pip makes a new environment for each build.
set(UNNORM_OPENBLAS_PACKAGE ${UNNORM_SCIPY_OPENBLAS_DIR})
if(NOT UNNORM_OPENBLAS_PACKAGE)
  find_package(Python QUIET COMPONENTS Interpreter)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import importlib.util as u; print(*u.find_spec('scipy_openblas32').submodule_search_locations)"
    OUTPUT_VARIABLE UNNORM_OPENBLAS_PACKAGE OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  cmake_path(SET UNNORM_OPENBLAS_PACKAGE NORMALIZE "${UNNORM_OPENBLAS_PACKAGE}")
endif()
if(NOT UNNORM_OPENBLAS_PACKAGE OR NOT EXISTS ${UNNORM_OPENBLAS_PACKAGE}/include/cblas.h)
  if(UNNORM_BLAS STREQUAL "auto")
    message(STATUS "scipy-openblas32 is not installed, so the package will use the system's BLAS")
    return()
  endif()
  message(FATAL_ERROR "scipy-openblas32 was not found. Install it with pip, or name its folder in "
                      "UNNORM_SCIPY_OPENBLAS_DIR.")
endif()

set(UNNORM_USES_SCIPY_OPENBLAS ON)
set(UNNORM_INCLUDE_DIRS ${UNNORM_OPENBLAS_PACKAGE}/include)
if(WIN32)
  set(UNNORM_LIBRARIES ${UNNORM_OPENBLAS_PACKAGE}/lib/scipy_openblas.lib)
else()
  set(UNNORM_LIBRARIES ${UNNORM_OPENBLAS_PACKAGE}/lib/libscipy_openblas${CMAKE_SHARED_LIBRARY_SUFFIX})
endif()

# Its symbols begin with scipy_. Every one that its headers declare is renamed, not just those that
# fail to link: the openblas_ ones are weak, and without them the BLAS would start threads.
set(pattern "scipy_(cblas|LAPACKE|openblas)_[a-z0-9_]+")
file(STRINGS ${UNNORM_INCLUDE_DIRS}/cblas.h cblas_lines REGEX ${pattern})
file(STRINGS ${UNNORM_INCLUDE_DIRS}/lapacke.h lapacke_lines REGEX ${pattern})
string(REGEX MATCHALL ${pattern} renamings "${cblas_lines};${lapacke_lines}")
list(TRANSFORM renamings REPLACE "^scipy_(.+)$" "#define \\1 scipy_\\1")
list(JOIN renamings "\n" renamings)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/scipy_openblas_names.h CONTENT "${renamings}\n")
set(UNNORM_BLAS_OPTIONS -include${PROJECT_BINARY_DIR}/scipy_openblas_names.h -DUN_LINKS_OPENBLAS)

# The wheel for Windows has a lapacke.h whose declarations have lost their semicolons.
file(READ ${UNNORM_INCLUDE_DIRS}/lapacke.h header)
if(NOT header MATCHES "float im \\);")
  string(REGEX REPLACE "\\) *\r?\n" ");\n" header "${header}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/mended/lapacke.h CONTENT "${header}" @ONLY)
  list(PREPEND UNNORM_INCLUDE_DIRS ${PROJECT_BINARY_DIR}/mended)
endif()
