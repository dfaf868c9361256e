# The libraries, from the folders of their layers.

add_custom_target(eagre_libraries)

function(eagre_library_options target)
  eagre_compile_options(${target} -O2)
  # Neither math flag changes a result; they let loops vectorise.
  target_compile_options(${target} PRIVATE -fno-math-errno -fno-trapping-math -fno-semantic-interposition)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON
    COMPILE_WARNING_AS_ERROR ${EAGRE_WARNINGS_AS_ERRORS})
endfunction()

# Makes Eagre::`name` out of the object library `objects`.
function(eagre_add_library target name objects)
  add_library(${target} $<TARGET_OBJECTS:${objects}>)
  add_library(Eagre::${name} ALIAS ${target})
  add_dependencies(eagre_libraries ${target})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} LINKER_LANGUAGE CXX LINK_DEPENDS ${exports}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

# The same, for a library that is built on Eagre::eagre. It links Eagre's file, since the target would bring a run
# path into the build's dependencies, which installing keeps.
function(eagre_add_component target name objects)
  eagre_add_library(${target} ${name} ${objects})
  add_dependencies(${target} eagre)
  target_link_libraries(${target} INTERFACE eagre PRIVATE $<BUILD_INTERFACE:$<TARGET_LINKER_FILE:eagre>>)
endfunction()

eagre_sources(sources core ir kernels ops grad engine transforms inspect toolkit)
eagre_sources(distributed_sources toolkit/distributed)
eagre_sources(onnx_sources toolkit/onnx)
eagre_sources(torch_sources toolkit/torch)
list(REMOVE_ITEM sources ${distributed_sources} ${onnx_sources} ${torch_sources})

include(${PROJECT_SOURCE_DIR}/cmake/SimdBatches.cmake)
eagre_sources(elementwise_sources ops/elementwise)
list(FILTER elementwise_sources EXCLUDE REGEX "/(alike|elementwise)\\.cpp$")
eagre_simd_batches(elementwise_batches 3 ${elementwise_sources})
list(REMOVE_ITEM sources ${elementwise_sources})
list(APPEND sources ${elementwise_batches})

# Gives editors and linters a compile command for each file of a batch.
add_library(eagre_unbatched OBJECT EXCLUDE_FROM_ALL ${elementwise_sources})
eagre_library_options(eagre_unbatched)
target_link_libraries(eagre_unbatched PRIVATE eagre_dependencies)

# The tests link these objects, to reach what the shared library hides.
add_library(eagre_objects OBJECT ${sources})
eagre_library_options(eagre_objects)
target_precompile_headers(eagre_objects PRIVATE ${eagre_standard_headers})
target_link_libraries(eagre_objects PUBLIC eagre_dependencies)
eagre_use_runtime_directories(eagre_objects BUILD_INTERFACE ${eagre_runtime_directories})

eagre_sources(kernel_sources kernels)
set_property(SOURCE ${kernel_sources} ${elementwise_batches} PROPERTY COMPILE_OPTIONS $<${eagre_optimised}:-O3>)
# With a precompiled header made at -O2, g++ silently leaves out much of -O3.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set_property(SOURCE ${kernel_sources} ${elementwise_batches} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endif()

eagre_add_library(eagre eagre eagre_objects)
target_link_libraries(eagre PRIVATE $<BUILD_INTERFACE:eagre_dependencies>)
eagre_use_runtime_directories(eagre BUILD_INTERFACE ${eagre_runtime_directories})

# No layer calls the profiler, so a static link has to be asked for it, by its destructor, or EAGRE_PROFILE is ignored.
set(eagre_keep_profiler -Wl,--undefined=_ZN5eagre12ProfileGuardD1Ev)
if(NOT BUILD_SHARED_LIBS)
  target_link_options(eagre INTERFACE ${eagre_keep_profiler})
endif()

# A parent project may have found MPI for itself.
if(EAGRE_MPI AND MPI_CXX_FOUND)
  add_library(eagre_distributed_objects OBJECT ${distributed_sources})
  eagre_library_options(eagre_distributed_objects)
  target_link_libraries(eagre_distributed_objects PUBLIC MPI::MPI_CXX)

  eagre_add_component(eagre_distributed distributed eagre_distributed_objects)
  target_link_libraries(eagre_distributed PRIVATE MPI::MPI_CXX)
endif()

if(EAGRE_ONNX)
  include(${PROJECT_SOURCE_DIR}/cmake/Onnx.cmake)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Torch.cmake)
