# find_package(gemmlab) gives gemmlab::gemmlab, and gemmlab::gemmlab_cuda and gemmlab::gemmlab_opencl if they were installed.
get_filename_component(_gemmlab_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

foreach(_gemmlab_name gemmlab gemmlab_cuda gemmlab_opencl)
  if(EXISTS "${_gemmlab_prefix}/lib/lib${_gemmlab_name}.so" AND NOT TARGET gemmlab::${_gemmlab_name})
    add_library(gemmlab::${_gemmlab_name} SHARED IMPORTED)
    set_target_properties(gemmlab::${_gemmlab_name} PROPERTIES
      IMPORTED_LOCATION "${_gemmlab_prefix}/lib/lib${_gemmlab_name}.so"
      INTERFACE_INCLUDE_DIRECTORIES "${_gemmlab_prefix}/include"
      # CMake's own run path is taken out of a program when that is installed.
      INTERFACE_LINK_OPTIONS "LINKER:-rpath,${_gemmlab_prefix}/lib")
  endif()
endforeach()

if(TARGET gemmlab::gemmlab_opencl)
  set_target_properties(gemmlab::gemmlab_opencl PROPERTIES
    INTERFACE_LINK_LIBRARIES "$<IF:$<PLATFORM_ID:Darwin>,-framework OpenCL,OpenCL>")
endif()
