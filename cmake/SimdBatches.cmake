# Highway's headers take as long to parse, once for each instruction set, as a family of ops takes to compile. So the
# families are compiled a few at a time. Each is still a source in its own right.

# Sets `result` to `count` generated sources, which between them include the sources that follow.
function(eagre_simd_batches result count)
  set(index 0)
  foreach(source IN LISTS ARGN)
    math(EXPR index "${index} % ${count} + 1")
    file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    string(APPEND includes_${index} "#undef EAGRE_SIMD_SOURCE\n#include \"${name}\"\n")
  endforeach()
  set(batches)
  foreach(index RANGE 1 ${count})
    set(name simd_batch_${index}.cpp)
    file(CONFIGURE OUTPUT ${name} CONTENT "#define EAGRE_SIMD_BATCH \"${name}\"\n${includes_${index}}")
    list(APPEND batches ${CMAKE_CURRENT_BINARY_DIR}/${name})
  endforeach()
  set_property(SOURCE ${batches} PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
  set(${result} ${batches} PARENT_SCOPE)
endfunction()
