# Provides Eagre::eagre, Eagre::torch, Eagre::onnx if it was built and, with COMPONENTS distributed, Eagre::distributed.

include(${CMAKE_CURRENT_LIST_DIR}/EagreTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/EagreTorchTargets.cmake)
set(Eagre_torch_FOUND TRUE)

if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/EagreOnnxTargets.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/EagreOnnxTargets.cmake)
  set(Eagre_onnx_FOUND TRUE)
endif()

if("distributed" IN_LIST Eagre_FIND_COMPONENTS AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/EagreDistributedTargets.cmake)
  # Only the static library leaves MPI for the program to link.
  get_target_property(Eagre_LIBRARY_TYPE Eagre::eagre TYPE)
  if(Eagre_LIBRARY_TYPE STREQUAL "STATIC_LIBRARY")
    set(MPI_CXX_SKIP_MPICXX ON)
    find_package(MPI QUIET COMPONENTS CXX)
  endif()
  if(MPI_CXX_FOUND OR NOT Eagre_LIBRARY_TYPE STREQUAL "STATIC_LIBRARY")
    include(${CMAKE_CURRENT_LIST_DIR}/EagreDistributedTargets.cmake)
    set(Eagre_distributed_FOUND TRUE)
  endif()
endif()

foreach(Eagre_COMPONENT IN LISTS Eagre_FIND_COMPONENTS)
  if(Eagre_FIND_REQUIRED_${Eagre_COMPONENT} AND NOT Eagre_${Eagre_COMPONENT}_FOUND)
    set(Eagre_FOUND FALSE)
    set(Eagre_NOT_FOUND_MESSAGE
      "This Eagre has no component '${Eagre_COMPONENT}'. There are 'torch', 'onnx' where ONNX is found, and \
'distributed' where MPI is.")
  endif()
endforeach()
