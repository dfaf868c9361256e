# How Eagre's targets find their sources and are compiled.

# A parent project that sets no build type gets a fast library too.
set(eagre_optimised $<OR:$<CONFIG:Release>,$<CONFIG:>>)

# Results follow IEEE 754 whatever the surrounding project asks for its own code.
get_directory_property(inherited_options COMPILE_OPTIONS)
if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE} ${inherited_options}" MATCHES "-ffast-math|-Ofast")
  add_compile_options(-fno-fast-math)
endif()

# Precompiling these nearly halves the time of a typical source. A compiler cache does better still, and works
# poorly with precompiled headers.
set(eagre_standard_headers
  <algorithm> <array> <atomic> <cmath> <functional> <map> <memory> <numeric> <optional> <span> <string> <vector>)
if(CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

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
