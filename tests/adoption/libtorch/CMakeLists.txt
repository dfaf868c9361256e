# A project that was written for libtorch, with the old policies and standard that such projects have.
cmake_minimum_required(VERSION 3.10)
project(Libtorch LANGUAGES CXX)

find_package(Torch REQUIRED)
set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS} ${TORCH_CXX_FLAGS}")

add_executable(regression regression.cpp)
target_link_libraries(regression "${TORCH_LIBRARIES}")
set_property(TARGET regression PROPERTY CXX_STANDARD 17)
