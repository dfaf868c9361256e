# A user's project. scripts/check-adoption copies it out of the checkout and builds it.
cmake_minimum_required(VERSION 3.25)
project(Adoption LANGUAGES CXX)

# Sets `result` to the settings that belong to this project, and that a subproject could overwrite.
function(own_settings result)
  get_directory_property(options COMPILE_OPTIONS)
  set(${result} "${options} ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_STANDARD} ${CMAKE_BUILD_TYPE} ${BUILD_SHARED_LIBS}" PARENT_SCOPE)
endfunction()

if(EAGRE_URL)
  own_settings(before)
  include(FetchContent)
  FetchContent_Declare(Eagre GIT_REPOSITORY ${EAGRE_URL} GIT_TAG ${EAGRE_COMMIT})
  FetchContent_MakeAvailable(Eagre)
  own_settings(after)
  if(NOT before STREQUAL after)
    message(FATAL_ERROR "Eagre changed its parent's settings from '${before}' to '${after}'")
  endif()
  if(TARGET tests OR TARGET samples OR TARGET eagre-bench OR TARGET eagre-conformance)
    message(FATAL_ERROR "As a subproject, Eagre should add only its libraries")
  endif()
else()
  find_package(Eagre 0.1 REQUIRED OPTIONAL_COMPONENTS distributed)
endif()

add_executable(train train.cpp)
target_link_libraries(train PRIVATE Eagre::eagre)

if(TARGET Eagre::distributed)
  add_executable(one_rank one_rank.cpp)
  target_link_libraries(one_rank PRIVATE Eagre::distributed)
endif()
