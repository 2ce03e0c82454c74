# A project outside libunnorm, which uses it either installed or from its source.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES C CXX)

if(UNNORM_SOURCE)
  add_subdirectory(${UNNORM_SOURCE} unnorm)
else()
  find_package(unnorm 1.0 REQUIRED)
endif()

file(COPY_FILE ${PROJECT_SOURCE_DIR}/consumer.c ${PROJECT_BINARY_DIR}/consumer.cpp)
add_executable(from_c consumer.c)
add_executable(from_cxx ${PROJECT_BINARY_DIR}/consumer.cpp)
target_link_libraries(from_c PRIVATE unnorm::unnorm)
target_link_libraries(from_cxx PRIVATE unnorm::unnorm)
if(TARGET unnorm::unnorm_static AND NOT UNNORM_SOURCE)
  add_executable(from_static consumer.c)
  target_link_libraries(from_static PRIVATE unnorm::unnorm_static)
endif()
