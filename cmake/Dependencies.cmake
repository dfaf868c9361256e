# Finds what the library is built on. `eagre_dependencies` carries all of it.

find_package(Threads REQUIRED)
find_package(TBB REQUIRED CONFIG)
find_package(Eigen3 REQUIRED CONFIG)
find_package(hwy REQUIRED CONFIG)
find_package(ZLIB REQUIRED)
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(FastFloat REQUIRED CONFIG)
find_package(dnnl REQUIRED CONFIG)

add_library(eagre_dependencies INTERFACE)
target_link_libraries(eagre_dependencies INTERFACE
  DNNL::dnnl TBB::tbb Eigen3::Eigen hwy::hwy ZLIB::ZLIB PNG::PNG JPEG::JPEG nlohmann_json::nlohmann_json
  FastFloat::fast_float Threads::Threads)

if(EAGRE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
