include(${CMAKE_CURRENT_LIST_DIR}/PlainLibrary.cmake)
eagre_find_plain_library(LibExif libexif/exif-data.h exif)
