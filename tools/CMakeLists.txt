eagre_bypass_compiler_cache()

eagre_sources(sources conformance)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")

# The corpus names ops and their parameters as the public headers do, so the runner takes several families from
# there, and a new op of those needs no edit here.
function(eagre_bind_declarations header pattern binding)
  set(path ${PROJECT_SOURCE_DIR}/include/eagre/${header})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(REGEX REPLACE ",\n +" ", " text "${text}")
  string(REGEX MATCHALL "${pattern}" declarations "${text}")
  foreach(declaration IN LISTS declarations)
    string(REGEX MATCH "${pattern}" declaration "${declaration}")
    set(name ${CMAKE_MATCH_1})
    string(REGEX REPLACE " = ({[^}]*}|[^,]*)" "" parameters "${CMAKE_MATCH_2}")
    string(REGEX REPLACE "[^,]* ([a-z0-9_]+),?" " \\1" names "${parameters}")
    string(REPLACE " options" " dtype" names "${names}")
    string(CONFIGURE "  ${binding};\n" line @ONLY)
    string(APPEND bindings "${line}")
  endforeach()
  set(bindings "${bindings}" PARENT_SCOPE)
endfunction()

set(bindings "")
foreach(family activation arithmetic comparison complex math statistics)
  eagre_bind_declarations(ops/${family}.hpp "\nTensor ([a-z0-9_]+)\\(([^)]*)\\)"
    [[table.bind<Tensor(@parameters@), eagre::@name@>("@name@", "@names@")]])
endforeach()
eagre_bind_declarations(ops/fft.hpp "\nTensor ([a-z0-9_]+)\\(([^)]*)\\)"
  [[table.bind<Tensor(@parameters@), fft::@name@>("fft_@name@", "@names@")]])
eagre_bind_declarations(tensor.hpp "const Tensor& ([a-z0-9_]+_)\\(()\\) const"
  [[table.bind_method<In() const, &Tensor::@name@>("@name@", "self")]])
configure_file(conformance/bindings/elementwise.cpp.in elementwise_bindings.cpp @ONLY)
list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/elementwise_bindings.cpp)

# All of the runner but `main`, so that its tests can link it. It only reads files and calls the library, so
# compiling it quickly matters more than optimising it.
add_library(eagre_conformance_objects OBJECT ${sources})
eagre_compile_options(eagre_conformance_objects -O0)
target_include_directories(eagre_conformance_objects PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(eagre_conformance_objects PUBLIC nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_precompile_headers(eagre_conformance_objects PRIVATE ${eagre_standard_headers} <eagre/eagre.hpp>)

add_executable(eagre-conformance conformance/main.cpp)
eagre_compile_options(eagre-conformance -O0)
target_link_libraries(eagre-conformance PRIVATE eagre_conformance_objects Eagre::eagre)

# Eagre's side of scripts/check-pytorch. It takes the pretrained models from the samples.
if(EAGRE_BUILD_PROGRAMS)
  eagre_sources(sources pytorch_check)
  add_executable(eagre-pytorch-check ${sources})
  eagre_compile_options(eagre-pytorch-check -O0)
  target_include_directories(eagre-pytorch-check PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(eagre-pytorch-check PRIVATE eagre_sample_language Eagre::eagre)
endif()

# scripts/fuzz builds its program with clang, and links it as these flags say. The target serves the linters.
add_library(eagre_fuzz_objects OBJECT EXCLUDE_FROM_ALL fuzz/main.cpp)
target_link_libraries(eagre_fuzz_objects PRIVATE Eagre::eagre)
list(TRANSFORM eagre_runtime_names PREPEND -l OUTPUT_VARIABLE link_flags)
foreach(directory IN LISTS eagre_runtime_directories)
  list(PREPEND link_flags -L${directory} -Wl,-rpath,${directory})
endforeach()
list(JOIN link_flags " " link_flags)
file(WRITE ${PROJECT_BINARY_DIR}/eagre-link-flags "${link_flags}\n")

# Eagre's side of `scripts/check-pytorch onnx`, which exports the cases of the part `modules` and its own.
if(TARGET Eagre::onnx)
  eagre_sources(sources onnx_check)
  add_executable(eagre-onnx-check ${sources}
    pytorch_check/cases.cpp pytorch_check/training.cpp pytorch_check/vision_and_speech.cpp)
  eagre_compile_options(eagre-onnx-check -O0)
  target_include_directories(eagre-onnx-check PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/samples)
  target_link_libraries(eagre-onnx-check PRIVATE Eagre::onnx)
endif()
