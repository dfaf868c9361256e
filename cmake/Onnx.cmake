# Eagre::onnx, where ONNX's library and Protobuf are found.
#
#   eagre_onnx_names        what a static Eagre::onnx is linked with, as in -lNAME
#   eagre_onnx_directories  where those are that the system does not search for by itself

# ONNX's own package file is not used because its targets have other names in Debian, and demand ONNXIFI there.
include(${CMAKE_CURRENT_LIST_DIR}/PlainLibrary.cmake)
set(OnnxProto_FIND_QUIETLY TRUE)
eagre_find_plain_library(OnnxProto onnx/onnx_pb.h onnx_proto)
if(OnnxProto_FOUND)
  # A recent Protobuf needs Abseil, which only its package file knows. Debian's has no such file.
  find_package(Protobuf QUIET CONFIG)
  if(NOT Protobuf_FOUND)
    find_package(Protobuf QUIET MODULE)
  endif()
endif()
if(NOT OnnxProto_FOUND OR NOT Protobuf_FOUND)
  message(STATUS
    "Eagre: Eagre::onnx is left out; it needs ONNX (Debian's libonnx-dev and libprotobuf-dev, conda-forge's libonnx)")
  return()
endif()
target_compile_definitions(OnnxProto::OnnxProto INTERFACE ONNX_NAMESPACE=onnx ONNX_ML=1)
target_link_libraries(OnnxProto::OnnxProto INTERFACE protobuf::libprotobuf)

add_library(eagre_onnx_objects OBJECT ${onnx_sources})
eagre_library_options(eagre_onnx_objects)
# It runs once for a model, so a short build is worth more than speed.
target_compile_options(eagre_onnx_objects PRIVATE $<${eagre_optimised}:-O1>)
target_link_libraries(eagre_onnx_objects PUBLIC OnnxProto::OnnxProto)

eagre_add_component(eagre_onnx onnx eagre_onnx_objects)
target_link_libraries(eagre_onnx PRIVATE $<BUILD_INTERFACE:OnnxProto::OnnxProto>)

set(eagre_onnx_names "")
set(eagre_onnx_directories "")
set(pending OnnxProto::OnnxProto)
set(visited "")
while(pending)
  list(POP_FRONT pending dependency)
  if(NOT TARGET ${dependency} OR dependency IN_LIST visited)
    continue()
  endif()
  list(APPEND visited ${dependency})
  get_property(more TARGET ${dependency} PROPERTY INTERFACE_LINK_LIBRARIES)
  list(APPEND pending ${more})
  get_target_property(type ${dependency} TYPE)
  if(NOT type STREQUAL "INTERFACE_LIBRARY")
    eagre_add_runtime_library(${dependency} eagre_onnx_names eagre_onnx_directories)
  endif()
endwhile()
eagre_use_runtime_directories(eagre_onnx BUILD_INTERFACE ${eagre_onnx_directories})
