include_directories(${CMAKE_CURRENT_SOURCE_DIR})

eagre_sources(workloads workloads)
eagre_add_program(eagre-bench driver.cpp ${workloads})

eagre_sources(models models)
if(models)
  eagre_add_program(eagre-bench-models driver.cpp ${models})
endif()

file(GLOB programs CONFIGURE_DEPENDS programs/*.cpp)
if(NOT TARGET Eagre::distributed)
  list(FILTER programs EXCLUDE REGEX "/distributed\\.cpp$")
endif()
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  eagre_add_program(bench-${name} ${source})
endforeach()
if(TARGET bench-distributed)
  target_link_libraries(bench-distributed PRIVATE Eagre::distributed)
endif()

# It times kernels that the shared library hides.
eagre_sources(sources layers)
add_executable(bench-layers ${sources})
eagre_compile_options(bench-layers -O2)
target_include_directories(bench-layers PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench-layers PRIVATE eagre_objects)
