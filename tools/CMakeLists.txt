eagre_sources(sources conformance)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")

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
eagre_sources(sources pytorch_check)
add_executable(eagre-pytorch-check ${sources})
eagre_compile_options(eagre-pytorch-check -O0)
target_include_directories(eagre-pytorch-check PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/samples)
target_link_libraries(eagre-pytorch-check PRIVATE Eagre::eagre)
