# The C library has iconv. But where a prefix holds GNU libiconv, its header hides the system's and needs its library.
include(${CMAKE_CURRENT_LIST_DIR}/PlainLibrary.cmake)
eagre_find_plain_library(GnuIconv iconv.h iconv)
