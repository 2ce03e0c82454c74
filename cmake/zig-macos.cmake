# A toolchain file that builds for macOS with Zig's Clang and linker. The environment variable ZIG is
# the program, and MACOS_PROCESSOR is aarch64 or x86_64.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 22) # That of macOS 13.
set(CMAKE_SYSTEM_PROCESSOR $ENV{MACOS_PROCESSOR})
set(CMAKE_C_COMPILER $ENV{ZIG} cc -target ${CMAKE_SYSTEM_PROCESSOR}-macos)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)

# CMake insists on this tool, though only installing would run it.
set(CMAKE_INSTALL_NAME_TOOL false)
