cmake_minimum_required(VERSION 3.21)

file(STRINGS include/lazuli/types.h version_lines REGEX "^#define LZ_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . version)
project(lazuli VERSION ${version} DESCRIPTION "A lazy tensor engine" LANGUAGES C)

option(LAZULI_BUILD_PROGRAMS "Build the command, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(LAZULI_BUILD_TESTS "Build the tests, if Criterion is found" ${PROJECT_IS_TOP_LEVEL})
option(LAZULI_BUILD_FUZZERS "Build the libFuzzer targets, which need Clang" OFF)
option(LAZULI_INSTALL "Take part in cmake --install" ${PROJECT_IS_TOP_LEVEL})
option(LAZULI_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

# These settings reach this folder and those below it, never a project that includes it.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wstrict-prototypes -Werror=switch $<$<BOOL:${LAZULI_WERROR}>:-Werror>)

include(cmake/arithmetic.cmake)
include(cmake/dependencies.cmake)
include(cmake/library.cmake)

# Tests keep their compiled kernels here, never in the user's home.
set(lazuli_test_environment XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)

if(LAZULI_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(LAZULI_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
if(LAZULI_BUILD_PROGRAMS)
  add_subdirectory(cli)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
if(LAZULI_INSTALL)
  include(cmake/install.cmake)
endif()
