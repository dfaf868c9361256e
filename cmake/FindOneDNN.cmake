# Finds oneDNN as OneDNN::dnnl, and sets OneDNN_CPU_RUNTIME to its threading runtime (THREADPOOL, OMP, ...).
# oneDNN's own package file is not used because Debian's demands OpenCL's headers, which only GPU code needs.

find_path(OneDNN_INCLUDE_DIR oneapi/dnnl/dnnl_config.h)
find_library(OneDNN_LIBRARY dnnl)
mark_as_advanced(OneDNN_INCLUDE_DIR OneDNN_LIBRARY)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(OneDNN REQUIRED_VARS OneDNN_LIBRARY OneDNN_INCLUDE_DIR)
if(NOT OneDNN_FOUND)
  return()
endif()

file(STRINGS ${OneDNN_INCLUDE_DIR}/oneapi/dnnl/dnnl_config.h OneDNN_CPU_RUNTIME REGEX "^#define DNNL_CPU_RUNTIME ")
string(REGEX REPLACE ".*DNNL_RUNTIME_" "" OneDNN_CPU_RUNTIME "${OneDNN_CPU_RUNTIME}")

if(NOT TARGET OneDNN::dnnl)
  add_library(OneDNN::dnnl UNKNOWN IMPORTED)
  set_target_properties(OneDNN::dnnl PROPERTIES
    IMPORTED_LOCATION ${OneDNN_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${OneDNN_INCLUDE_DIR})
endif()
