find_path(UNNORM_STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb)
find_library(UNNORM_STB_LIBRARY stb)
unnorm_require("stb_image for its examples" "libstb-dev (or configure with -DUNNORM_EXAMPLES=OFF)"
               UNNORM_STB_LIBRARY UNNORM_STB_INCLUDE_DIR)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(example_support STATIC ${support_sources})
target_include_directories(example_support SYSTEM PRIVATE ${UNNORM_STB_INCLUDE_DIR})
target_link_libraries(example_support PUBLIC unnorm::unnorm m PRIVATE ${UNNORM_STB_LIBRARY})

file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE example_support)
endforeach()

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_executable(fit_across_ranks mpi/fit_across_ranks.c)
  target_link_libraries(fit_across_ranks PRIVATE example_support MPI::MPI_C)
endif()
