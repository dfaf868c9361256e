# How Eagre's targets find their sources and are compiled.

# Sets `result` to the C++ sources in and below `folder`.
function(eagre_sources result folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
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

# Gives `target` the project's warnings, and the optimisation `level` in a Release build.
function(eagre_compile_options target level)
  target_compile_features(${target} PRIVATE cxx_std_20)
  # Designated initialisers that leave members at their defaults are how options are passed.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off $<$<CONFIG:Release>:${level}>)
endfunction()

# Adds a program that uses the library as any user's does.
function(eagre_add_program name)
  add_executable(${name} ${ARGN})
  eagre_compile_options(${name} -O2)
  target_link_libraries(${name} PRIVATE Eagre::eagre)
endfunction()
