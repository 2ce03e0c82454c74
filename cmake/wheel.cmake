# Installs the library inside the Python package, with what it needs beside it.

# A wheel cannot hold symbolic links, so it gets the library itself under a plain name.
install(PROGRAMS $<TARGET_FILE:unnorm> DESTINATION unnorm
        RENAME libunnorm${CMAKE_SHARED_LIBRARY_SUFFIX})
install(FILES cmake/wheel-notice.txt DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME NOTICE.txt)

if(UNNORM_USES_SCIPY_OPENBLAS)
  set_target_properties(unnorm PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                        INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
  file(GLOB libraries ${UNNORM_OPENBLAS_PACKAGE}/lib/*${CMAKE_SHARED_LIBRARY_SUFFIX}*)
  install(PROGRAMS ${libraries} DESTINATION unnorm)

  file(GLOB licences ${UNNORM_OPENBLAS_PACKAGE}-*.dist-info/licenses/*)
  if(NOT licences)
    message(FATAL_ERROR "The licences of ${UNNORM_OPENBLAS_PACKAGE} are not beside it")
  endif()
  install(FILES ${licences} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/scipy-openblas32)
endif()

# Python looks for a DLL's dependencies beside it, and not on PATH.
if(MINGW)
  cmake_path(GET CMAKE_C_COMPILER PARENT_PATH tools)
  file(GLOB libraries ${tools}/libgomp-*.dll ${tools}/libwinpthread-*.dll ${tools}/libgcc_s_*.dll
                      ${tools}/libdl.dll)
  install(PROGRAMS ${libraries} DESTINATION unnorm)
  file(GLOB licences ${tools}/../share/licenses/*winpthread* ${tools}/../share/licenses/dlfcn)
  install(DIRECTORY ${licences} DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
endif()
