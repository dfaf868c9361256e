# The dependencies that programs load when they run.
#
#   eagre_runtime_names        what a static Eagre is linked with, as in -lNAME
#   eagre_runtime_directories  where those are that the system does not search for by itself

# Adds the library of the target `dependency` to two such lists.
function(eagre_add_runtime_library dependency names directories)
  get_target_property(library ${dependency} LOCATION)
  cmake_path(GET library PARENT_PATH directory)
  if(NOT directory IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES AND NOT directory IN_LIST ${directories})
    set(${directories} ${${directories}} ${directory} PARENT_SCOPE)
  endif()

  # libpng.so is only a link to libpng16.so, which is the name that the loader asks for.
  file(REAL_PATH ${library} library)
  string(REGEX REPLACE ".*/lib([^/.]+)[^/]*$" "\\1" name ${library})
  set(${names} ${${names}} ${name} PARENT_SCOPE)
endfunction()

foreach(dependency IN LISTS eagre_compiled_dependencies)
  eagre_add_runtime_library(${dependency} eagre_runtime_names eagre_runtime_directories)
endforeach()

# Makes whatever links `target` search the given directories first, both to link and to run. `interface` is
# BUILD_INTERFACE or INSTALL_INTERFACE.
#
# conda-forge's libraries need the libstdc++ beside them, which is newer than the system's. A process loads one
# libstdc++, the one that its executable finds, so a run path on Eagre's own library is not enough.
function(eagre_use_runtime_directories target interface)
  foreach(directory IN LISTS ARGN)
    target_link_directories(${target} PUBLIC $<${interface}:${directory}>)
    target_link_options(${target} INTERFACE "$<${interface}:LINKER:-rpath$<COMMA>${directory}>")
  endforeach()
endfunction()
