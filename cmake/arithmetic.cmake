# Keeps arithmetic to IEEE 754 in this folder and those below it, whatever flags they inherit from a
# parent project or from CFLAGS. src/base/ieee.h refuses to compile if any still get through.

# No later flag undoes all of -Ofast, so it is replaced.
foreach(configuration "" ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
  string(TOUPPER "CMAKE_C_FLAGS_${configuration}" flags)
  string(REGEX REPLACE "_$" "" flags ${flags})
  string(REPLACE -Ofast -O3 ${flags} "${${flags}}")
endforeach()
get_directory_property(inherited_options COMPILE_OPTIONS)
string(REPLACE -Ofast -O3 inherited_options "${inherited_options}")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${inherited_options}")

# The order matters. Clang warns if -fno-fast-math has to undo contraction, and it turns errno on.
add_compile_options(-ffp-contract=off -fno-fast-math -fno-math-errno)

# With these flags, or with -Ofast as the last level, a link adds code that turns subnormals off in
# any process that loads the library.
add_link_options(-O3 -fno-fast-math -fno-unsafe-math-optimizations)
