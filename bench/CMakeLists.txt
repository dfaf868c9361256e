include_directories(${CMAKE_CURRENT_SOURCE_DIR})

eagre_sources(workloads workloads)
eagre_add_program(eagre-bench driver.cpp ${workloads})

# The workloads that products dominate, under autocast.
list(FILTER workloads INCLUDE REGEX "/(cnn|gpt|resnet20|wide_mlp)\\.cpp$")
eagre_add_program(eagre-bench-bf16 driver.cpp ${workloads})
target_compile_definitions(eagre-bench-bf16 PRIVATE BENCH_BF16)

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
target_link_libraries(bench-torch PRIVATE Eagre::torch)
if(TARGET bench-distributed)
  target_link_libraries(bench-distributed PRIVATE Eagre::distributed)
endif()

# These reach what the shared library hides.
foreach(folder layers schedule)
  eagre_sources(sources ${folder})
  add_executable(bench-${folder} ${sources})
  eagre_compile_options(bench-${folder} -O2)
  target_include_directories(bench-${folder} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(bench-${folder} PRIVATE eagre_objects)
endforeach()
