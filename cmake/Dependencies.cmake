# Finds what the library is built on. The target `eagre_dependencies` carries all of it.

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})

set(eagre_missing "")
set(eagre_missing_debian "")
set(eagre_missing_conda "")

# Like find_package, but notes what is missing, so that one message can name all of it.
# FOR names the option that alone needs the package.
macro(eagre_require package)
  cmake_parse_arguments(required "" "DEBIAN;CONDA;FOR" "" ${ARGN})
  find_package(${package} QUIET ${required_UNPARSED_ARGUMENTS})
  if(NOT ${package}_FOUND)
    string(APPEND eagre_missing "\n  ${package}")
    if(required_FOR)
      string(APPEND eagre_missing " (not needed with -D${required_FOR}=OFF)")
    endif()
    string(APPEND eagre_missing_debian " ${required_DEBIAN}")
    string(APPEND eagre_missing_conda " ${required_CONDA}")
  endif()
endmacro()

find_package(Threads REQUIRED)
eagre_require(OneDNN DEBIAN libdnnl-dev CONDA "'onednn=*=threadpool*'")
eagre_require(TBB DEBIAN libtbb-dev CONDA tbb-devel CONFIG)
eagre_require(Eigen3 DEBIAN libeigen3-dev CONDA eigen CONFIG)
eagre_require(hwy DEBIAN libhwy-dev CONDA libhwy CONFIG)
eagre_require(ZLIB DEBIAN zlib1g-dev CONDA zlib)
eagre_require(PNG DEBIAN libpng-dev CONDA libpng)
eagre_require(JPEG DEBIAN libjpeg-dev CONDA libjpeg-turbo)
eagre_require(LibZip DEBIAN libzip-dev CONDA libzip)
eagre_require(LibExif DEBIAN libexif-dev CONDA libexif)
eagre_require(Utf8proc DEBIAN libutf8proc-dev CONDA libutf8proc)
find_package(GnuIconv QUIET)
eagre_require(nlohmann_json DEBIAN nlohmann-json3-dev CONDA nlohmann_json CONFIG)
eagre_require(FastFloat DEBIAN libfast-float-dev CONDA fast_float CONFIG)
if(EAGRE_BUILD_PROGRAMS)
  eagre_require(CLI11 DEBIAN libcli11-dev CONDA cli11 FOR EAGRE_BUILD_PROGRAMS CONFIG)
  eagre_require(PCRE2 DEBIAN libpcre2-dev CONDA pcre2 FOR EAGRE_BUILD_PROGRAMS)
endif()
if(EAGRE_BUILD_TESTS)
  eagre_require(Catch2 DEBIAN catch2 CONDA catch2 FOR EAGRE_BUILD_TESTS CONFIG)
endif()

if(eagre_missing)
  message(FATAL_ERROR
    "Eagre needs these packages, which were not found:${eagre_missing}\n"
    "Install them with one of these commands:\n"
    "  apt-get install${eagre_missing_debian}\n"
    "  conda install -c conda-forge${eagre_missing_conda}\n"
    "Name their prefix in CMAKE_PREFIX_PATH if the system does not search it. "
    "${PROJECT_SOURCE_DIR}/scripts/build installs every dependency by itself.")
endif()

set(eagre_compiled_dependencies OneDNN::dnnl TBB::tbb TBB::tbbmalloc hwy::hwy PNG::PNG JPEG::JPEG
  LibZip::LibZip LibExif::LibExif Utf8proc::Utf8proc ZLIB::ZLIB)
if(GnuIconv_FOUND)
  list(APPEND eagre_compiled_dependencies GnuIconv::GnuIconv)
endif()

add_library(eagre_dependencies INTERFACE)
target_link_libraries(eagre_dependencies INTERFACE ${eagre_compiled_dependencies} Eigen3::Eigen
  nlohmann_json::nlohmann_json FastFloat::fast_float Threads::Threads ${CMAKE_DL_LIBS})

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
