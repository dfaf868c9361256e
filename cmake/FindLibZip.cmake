# libzip's own package file is not used because Debian's demands its command-line tools.
include(${CMAKE_CURRENT_LIST_DIR}/PlainLibrary.cmake)
eagre_find_plain_library(LibZip zip.h zip)
