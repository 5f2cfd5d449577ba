# Installs both libraries, the headers, the command, a CMake package and lazuli.pc. The installed
# tree may be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lazuli)

install(DIRECTORY include/lazuli TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/lazuli)
install(TARGETS lazuli_shared lazuli_static EXPORT lazuli
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET lazuli_command)
  install(TARGETS lazuli_command)
endif()

install(EXPORT lazuli NAMESPACE lazuli:: FILE lazuli-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(lazuli-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/lazuli-config.cmake ${PROJECT_BINARY_DIR}/lazuli-config-version.cmake
        DESTINATION ${package_folder})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE pc_headers)

# Libraries go by name, with a folder only where the linker would not look by itself.
set(pc_libraries "")
foreach(library IN LISTS lazuli_libraries)
  if(IS_ABSOLUTE ${library})
    cmake_path(GET library PARENT_PATH folder)
    if(NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
      list(APPEND pc_libraries -L${folder})
    endif()
    cmake_path(GET library STEM library)
    string(REGEX REPLACE "^lib" "" library ${library})
  endif()
  list(APPEND pc_libraries -l${library})
endforeach()
list(JOIN pc_libraries " " pc_libraries)
configure_file(cmake/lazuli.pc.in lazuli.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lazuli.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
