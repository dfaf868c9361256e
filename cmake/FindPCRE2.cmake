include(${CMAKE_CURRENT_LIST_DIR}/PlainLibrary.cmake)
eagre_find_plain_library(PCRE2 pcre2.h pcre2-8)
