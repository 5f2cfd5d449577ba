# A user's project, which takes lazuli from LAZULI_GIT, from LAZULI_FOLDER, or else installed.
cmake_minimum_required(VERSION 3.21)
project(client C)
enable_testing()

add_compile_options(${CLIENT_OPTIONS})
add_link_options(${CLIENT_OPTIONS})

if(LAZULI_GIT)
  include(FetchContent)
  FetchContent_Declare(lazuli GIT_REPOSITORY ${LAZULI_GIT} GIT_TAG ${LAZULI_COMMIT})
  FetchContent_MakeAvailable(lazuli)
elseif(LAZULI_FOLDER)
  add_subdirectory(${LAZULI_FOLDER} _deps/lazuli-build)
else()
  find_package(lazuli 0.1 REQUIRED)
endif()

if(TARGET test_support OR TARGET lazuli_command OR CMAKE_BUILD_TYPE OR CMAKE_C_STANDARD)
  message(FATAL_ERROR "lazuli built more than its library, or changed this project's settings")
endif()

foreach(library lazuli static)
  add_executable(client_${library} client.c)
  target_link_libraries(client_${library} PRIVATE lazuli::${library})
  add_test(NAME ${library} COMMAND client_${library})
endforeach()

add_executable(bits bits.c)
target_link_libraries(bits PRIVATE lazuli::lazuli)
