include_directories(${CMAKE_CURRENT_SOURCE_DIR})

eagre_sources(workloads workloads)
eagre_add_program(eagre-bench driver.cpp ${workloads})

eagre_sources(models models)
if(models)
  eagre_add_program(eagre-bench-models driver.cpp ${models})
endif()

file(GLOB programs CONFIGURE_DEPENDS programs/*.cpp)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  eagre_add_program(bench-${name} ${source})
endforeach()
