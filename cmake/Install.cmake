# The installed package: libraries, headers, files for find_package and pkg-config, and the CPack archive.
# Nothing in it names the prefix, so it may be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/Eagre)
set(pkgconfig_directory ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
set(bundle_directory ${CMAKE_INSTALL_LIBDIR}/eagre)

# The directories of the dependencies as the library, the CMake package and pkg-config each spell them.
if(EAGRE_BUNDLE_DEPENDENCIES AND eagre_runtime_directories)
  set(library_run_path $ORIGIN/eagre)
  set(package_run_path $<INSTALL_PREFIX>/${bundle_directory})
  set(pkgconfig_run_path "\${libdir}/eagre")
  foreach(directory IN LISTS eagre_runtime_directories)
    # libzip loads the last two.
    foreach(name IN LISTS eagre_runtime_names ITEMS stdc++ gcc_s bz2 crypto)
      file(GLOB files ${directory}/lib${name}.so*)
      install(PROGRAMS ${files} DESTINATION ${bundle_directory})
    endforeach()
  endforeach()
else()
  set(library_run_path ${eagre_runtime_directories})
  set(package_run_path ${eagre_runtime_directories})
  set(pkgconfig_run_path ${eagre_runtime_directories})
endif()

function(eagre_install_library target export)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN;${ARGN}")
  install(TARGETS ${target} EXPORT ${export} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${export} NAMESPACE Eagre:: DESTINATION ${package_directory})
endfunction()

set(system_libraries pthread ${CMAKE_DL_LIBS})
foreach(name IN LISTS eagre_runtime_names system_libraries)
  target_link_libraries(eagre PRIVATE $<INSTALL_INTERFACE:-l${name}>)
endforeach()
eagre_use_runtime_directories(eagre INSTALL_INTERFACE ${package_run_path})
eagre_install_library(eagre EagreTargets ${library_run_path})

# MPI is never bundled: a program has to load the one that its launcher belongs to.
if(TARGET eagre_distributed)
  list(TRANSFORM MPI_CXX_LIBRARIES REPLACE "/[^/]*$" "" OUTPUT_VARIABLE mpi_directories)
  list(REMOVE_ITEM mpi_directories ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
  eagre_install_library(eagre_distributed EagreDistributedTargets ${library_run_path} ${mpi_directories})
endif()

if(TARGET eagre_onnx)
  if(EAGRE_BUNDLE_DEPENDENCIES AND eagre_onnx_directories)
    set(onnx_run_path $ORIGIN/eagre)
    set(onnx_package_run_path $<INSTALL_PREFIX>/${bundle_directory})
    foreach(directory IN LISTS eagre_onnx_directories)
      # Protobuf loads the last.
      foreach(name IN LISTS eagre_onnx_names ITEMS utf8_range)
        file(GLOB files ${directory}/lib${name}.so*)
        install(PROGRAMS ${files} DESTINATION ${bundle_directory})
      endforeach()
    endforeach()
  else()
    set(onnx_run_path ${eagre_onnx_directories})
    set(onnx_package_run_path ${eagre_onnx_directories})
  endif()
  foreach(name IN LISTS eagre_onnx_names)
    target_link_libraries(eagre_onnx PRIVATE $<INSTALL_INTERFACE:-l${name}>)
  endforeach()
  eagre_use_runtime_directories(eagre_onnx INSTALL_INTERFACE ${onnx_package_run_path})
  eagre_install_library(eagre_onnx EagreOnnxTargets ${library_run_path} ${onnx_run_path})
endif()

# This folder is laid out as libtorch's is. No search of the prefix reaches it, so it shadows a real libtorch only
# where a user names it.
set(torch_directory ${CMAKE_INSTALL_DATADIR}/eagre/libtorch)
set(torch_package_directory ${torch_directory}/share/cmake/Torch)
install(TARGETS eagre_torch EXPORT EagreTorchTargets INCLUDES DESTINATION ${torch_directory}/include)
install(EXPORT EagreTorchTargets NAMESPACE Eagre:: DESTINATION ${package_directory})
install(DIRECTORY ${eagre_torch_headers}/ ${eagre_torch_aliases}/ DESTINATION ${torch_directory}/include)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/TorchConfig.cmake.in torch-package/TorchConfig.cmake
  INSTALL_DESTINATION ${torch_package_directory} PATH_VARS package_directory torch_directory)
install(FILES ${PROJECT_BINARY_DIR}/torch-package/TorchConfig.cmake ${CMAKE_CURRENT_LIST_DIR}/TorchConfigVersion.cmake
  DESTINATION ${torch_package_directory})

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC PATTERN Doxyfile EXCLUDE)

# A project that asks for an earlier version compiles against this one.
write_basic_package_version_file(EagreConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/EagreConfig.cmake ${PROJECT_BINARY_DIR}/EagreConfigVersion.cmake
  DESTINATION ${package_directory})

set(pkgconfig_libraries -leagre)
foreach(directory IN LISTS pkgconfig_run_path)
  list(APPEND pkgconfig_libraries -L${directory} -Wl,-rpath,${directory})
endforeach()
if(NOT BUILD_SHARED_LIBS)
  list(PREPEND pkgconfig_libraries ${eagre_keep_profiler})
  foreach(name IN LISTS eagre_runtime_names system_libraries)
    list(APPEND pkgconfig_libraries -l${name})
  endforeach()
endif()
list(JOIN pkgconfig_libraries " " pkgconfig_libraries)
file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/eagre.pc.in eagre.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/eagre.pc DESTINATION ${pkgconfig_directory})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME eagre-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  string(TOLOWER ${CPACK_PACKAGE_FILE_NAME} CPACK_PACKAGE_FILE_NAME)
  include(CPack)
endif()
