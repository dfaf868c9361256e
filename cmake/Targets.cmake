# How Eagre's targets find their sources and are compiled.

# A parent project that sets no build type gets a fast library too.
set(eagre_optimised $<OR:$<CONFIG:Release>,$<CONFIG:>>)

# Results follow IEEE 754 whatever the surrounding project asks for its own code.
get_directory_property(inherited_options COMPILE_OPTIONS)
if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE} ${inherited_options}" MATCHES "-ffast-math|-Ofast")
  add_compile_options(-fno-fast-math)
endif()

# Precompiling these nearly halves the time of a typical source. A compiler cache has to be set up for that, as the
# scripts do for ccache and g++.
set(eagre_standard_headers
  <algorithm> <array> <atomic> <cmath> <functional> <map> <memory> <numeric> <optional> <span> <string> <vector>)
if(CMAKE_CXX_COMPILER_LAUNCHER AND NOT (PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"))
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

# For a directory that precompiles Eagre's own headers. ccache would overlook a change to their macros.
macro(eagre_bypass_compiler_cache)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    set(CMAKE_CXX_COMPILER_LAUNCHER "")
  endif()
endmacro()

# Sets `result` to the C++ sources in and below the folders that follow.
function(eagre_sources result)
  list(TRANSFORM ARGN APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# Sets `result` to the names of the current directory's folders that hold C++ sources.
function(eagre_source_folders result)
  file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
  list(FILTER folders INCLUDE REGEX "/")
  list(TRANSFORM folders REPLACE "/.*" "")
  list(REMOVE_DUPLICATES folders)
  set(${result} ${folders} PARENT_SCOPE)
endfunction()

# Gives `target` the project's warnings, and the optimisation `level` in an optimised build.
function(eagre_compile_options target level)
  target_compile_features(${target} PRIVATE cxx_std_20)
  # Designated initialisers that leave members at their defaults are how options are passed.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off $<${eagre_optimised}:${level}>)
endfunction()

# Adds a program that uses the library as any user's does.
function(eagre_add_program name)
  add_executable(${name} ${ARGN})
  eagre_compile_options(${name} -O2)
  target_link_libraries(${name} PRIVATE Eagre::eagre)
endfunction()
