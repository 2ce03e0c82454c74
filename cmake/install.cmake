# Installs the libraries and headers, a CMake package and a pkg-config file.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/unnorm)
install(TARGETS unnorm EXPORT unnorm)
if(UNNORM_STATIC)
  install(TARGETS unnorm_static EXPORT unnorm)
endif()
install(DIRECTORY include/unnorm TYPE INCLUDE)
install(EXPORT unnorm NAMESPACE unnorm:: FILE unnorm-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(unnorm-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/unnorm-config-version.cmake DESTINATION ${package_dir})

# The paths are relative to the file itself, so that they follow DESTDIR and --prefix.
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM UNNORM_LIBRARIES REPLACE "^m$" "-lm" OUTPUT_VARIABLE pc_private)
list(JOIN pc_private " " pc_private)
configure_file(cmake/unnorm.pc.in unnorm.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/unnorm.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
