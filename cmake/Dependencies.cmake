# Finds what the library is built on. The target `eagre_dependencies` carries all of it.

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})

# Like find_package(... REQUIRED), but a failure says what to install.
macro(eagre_require package)
  cmake_parse_arguments(required "" "DEBIAN;CONDA" "" ${ARGN})
  find_package(${package} QUIET ${required_UNPARSED_ARGUMENTS})
  if(NOT ${package}_FOUND)
    message(FATAL_ERROR
      "Eagre needs ${package}, which was not found. Install Debian's ${required_DEBIAN} or conda-forge's "
      "${required_CONDA}, and name its prefix in CMAKE_PREFIX_PATH if the system does not search it. "
      "${PROJECT_SOURCE_DIR}/scripts/build installs every dependency.")
  endif()
endmacro()

find_package(Threads REQUIRED)
eagre_require(OneDNN DEBIAN libdnnl-dev CONDA "onednn=*=threadpool*")
eagre_require(TBB DEBIAN libtbb-dev CONDA tbb-devel CONFIG)
eagre_require(Eigen3 DEBIAN libeigen3-dev CONDA eigen CONFIG)
eagre_require(hwy DEBIAN libhwy-dev CONDA libhwy CONFIG)
eagre_require(ZLIB DEBIAN zlib1g-dev CONDA zlib)
eagre_require(PNG DEBIAN libpng-dev CONDA libpng)
eagre_require(JPEG DEBIAN libjpeg-dev CONDA libjpeg-turbo)
eagre_require(nlohmann_json DEBIAN nlohmann-json3-dev CONDA nlohmann_json CONFIG)
eagre_require(FastFloat DEBIAN libfast-float-dev CONDA fast_float CONFIG)

add_library(eagre_dependencies INTERFACE)
target_link_libraries(eagre_dependencies INTERFACE
  OneDNN::dnnl TBB::tbb Eigen3::Eigen hwy::hwy ZLIB::ZLIB PNG::PNG JPEG::JPEG nlohmann_json::nlohmann_json
  FastFloat::fast_float Threads::Threads ${CMAKE_DL_LIBS})

if(OneDNN_CPU_RUNTIME STREQUAL "THREADPOOL")
  message(STATUS "Eagre: oneDNN runs on Eagre's threads (${OneDNN_LIBRARY})")
elseif(OneDNN_CPU_RUNTIME MATCHES "^(OMP|TBB|SEQ)$")
  message(STATUS "Eagre: oneDNN has the ${OneDNN_CPU_RUNTIME} runtime; its THREADPOOL build is the tuned one")
else()
  message(FATAL_ERROR
    "Eagre cannot use ${OneDNN_LIBRARY}, whose DNNL_CPU_RUNTIME is '${OneDNN_CPU_RUNTIME}'. Install a build of "
    "oneDNN for the THREADPOOL or OMP runtime: conda-forge's onednn=*=threadpool* or Debian's libdnnl-dev.")
endif()

if(EAGRE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  if(NOT MPI_CXX_FOUND)
    message(STATUS "Eagre: Eagre::distributed is left out; it needs MPI (Debian's libopenmpi-dev, conda-forge's openmpi)")
  endif()
endif()
