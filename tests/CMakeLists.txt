eagre_bypass_compiler_cache()

add_library(eagre_test_base INTERFACE)
target_compile_features(eagre_test_base INTERFACE cxx_std_20)
target_include_directories(eagre_test_base INTERFACE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR})
target_compile_definitions(eagre_test_base INTERFACE
  EAGRE_CATCH_VERSION=${Catch2_VERSION_MAJOR} EAGRE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
# CMake lists a precompiled header among the objects.
target_link_libraries(eagre_test_base INTERFACE
  Catch2::Catch2 eagre_objects "$<FILTER:$<TARGET_OBJECTS:eagre_objects>,INCLUDE,[.]o$>")

eagre_sources(sources support)
add_library(eagre_test_support OBJECT ${sources})
eagre_compile_options(eagre_test_support -O0)
target_link_libraries(eagre_test_support PUBLIC eagre_test_base)
# The op table spends most of its time in these loops.
eagre_sources(loops support/op_table/plain)
set_property(SOURCE ${loops} support/op_table/operand.cpp PROPERTY COMPILE_OPTIONS $<${eagre_optimised}:-O2>)

target_precompile_headers(eagre_test_support PRIVATE ${eagre_standard_headers} support/catch.hpp <eagre/eagre.hpp>)
set_property(SOURCE ${loops} support/op_table/operand.cpp support/main.cpp PROPERTY SKIP_PRECOMPILE_HEADERS ON)

# Each folder is one program, as is each room of the toolkit. The adoption check is a project of its own.
eagre_source_folders(folders)
list(REMOVE_ITEM folders support adoption toolkit)
file(GLOB rooms CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} toolkit/*)
list(APPEND folders ${rooms})
if(NOT TARGET Eagre::distributed)
  list(REMOVE_ITEM folders toolkit/distributed)
endif()
if(NOT EAGRE_BUILD_PROGRAMS)
  list(REMOVE_ITEM folders samples)
endif()
if(NOT TARGET Eagre::onnx)
  list(REMOVE_ITEM folders toolkit/onnx)
endif()

set(EAGRE_TEST_FILTER "" CACHE STRING "The Catch2 filter that ctest gives each test program")
add_custom_target(tests)
foreach(path IN LISTS folders)
  cmake_path(GET path FILENAME folder)
  eagre_sources(sources ${path})
  list(FILTER sources EXCLUDE REGEX "/torch/record\\.cpp$")  # scripts/check-libtorch builds it against libtorch.
  add_executable(test-${folder} ${sources})
  eagre_compile_options(test-${folder} -O0)
  if(folder STREQUAL "api")
    # These programs see only what a user's does: the public headers and the exported symbols.
    target_sources(test-api PRIVATE support/main.cpp)
    target_include_directories(test-api PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_definitions(test-api PRIVATE EAGRE_CATCH_VERSION=${Catch2_VERSION_MAJOR})
    target_link_libraries(test-api PRIVATE Catch2::Catch2 Eagre::eagre)
  else()
    target_link_libraries(test-${folder} PRIVATE eagre_test_support)
    target_precompile_headers(test-${folder} REUSE_FROM eagre_test_support)
  endif()
  add_dependencies(tests test-${folder})
  add_test(NAME ${folder} COMMAND test-${folder} ${EAGRE_TEST_FILTER})
endforeach()

# The kernels again at each lower level of vector instructions. A level that the CPU lacks runs as its best.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  foreach(level baseline avx2)
    add_test(NAME kernels-${level} COMMAND test-kernels ${EAGRE_TEST_FILTER})
    add_test(NAME ops-${level} COMMAND test-ops ${EAGRE_TEST_FILTER})
    set_tests_properties(kernels-${level} ops-${level} PROPERTIES ENVIRONMENT EAGRE_SIMD=${level})
  endforeach()
endif()

list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
target_compile_definitions(test-host PRIVATE EAGRE_EMULATOR="${emulator}")

# Without AVX-512, AVX2 is the best level, at which they have run already.
if(TEST ops-avx2 AND EXISTS /proc/cpuinfo)
  file(STRINGS /proc/cpuinfo avx512 REGEX " avx512f ")
  if(NOT avx512)
    set_tests_properties(kernels-avx2 ops-avx2 PROPERTIES DISABLED ON)
  endif()
endif()

# scripts/sanitize gives this program the ordinary library, whose slabs hide their pointers from the search for leaks.
set_tests_properties(api PROPERTIES ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)

target_compile_definitions(test-nn PRIVATE
  EAGRE_COMPILER="${CMAKE_CXX_COMPILER}" EAGRE_HEADERS="${PROJECT_SOURCE_DIR}/include")
# The objects, since the library would bring a second copy of Eagre with it.
target_link_libraries(test-torch PRIVATE eagre_torch_objects)
# Its files would each spend their time on the same templates. The second target gives linters their commands.
set_target_properties(test-torch PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
eagre_sources(sources toolkit/torch)
add_library(test_torch_unbatched OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(test_torch_unbatched PRIVATE eagre_test_base eagre_torch_objects)
if(TARGET test-conformance)
  target_link_libraries(test-conformance PRIVATE eagre_conformance_objects)
endif()
if(TARGET test-samples)
  target_link_libraries(test-samples PRIVATE eagre_sample_language)
endif()
if(TARGET test-onnx)
  # The checker is in this library.
  find_library(EAGRE_ONNX_LIBRARY onnx REQUIRED)
  target_link_libraries(test-onnx PRIVATE eagre_onnx_objects eagre_torch_objects ${EAGRE_ONNX_LIBRARY})
  # Protobuf's definitions do not suit the precompiled header.
  set_target_properties(test-onnx PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
endif()
if(TARGET test-distributed)
  target_link_libraries(test-distributed PRIVATE eagre_distributed_objects)
  set_target_properties(test-distributed PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)  # MPI's flags do not suit it.
  target_compile_definitions(test-distributed PRIVATE
    EAGRE_MPIEXEC="${MPIEXEC_EXECUTABLE}" EAGRE_ON_THIS_HOST="${PROJECT_SOURCE_DIR}/scripts/lib/on-this-host")
endif()
