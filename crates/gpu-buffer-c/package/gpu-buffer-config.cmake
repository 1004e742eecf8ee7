# find_package(gpu-buffer) gives the targets gpu-buffer::shared and gpu-buffer::static.
# It goes in PREFIX/lib/cmake/gpu-buffer, and works wherever the prefix is moved.
if(TARGET gpu-buffer::shared)
  return()
endif()

include(CMakeFindDependencyMacro)
find_dependency(Threads)
get_filename_component(_gpu_buffer_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(gpu-buffer::shared SHARED IMPORTED)
set_target_properties(gpu-buffer::shared PROPERTIES
  IMPORTED_LOCATION "${_gpu_buffer_prefix}/lib/libgpu_buffer_c${CMAKE_SHARED_LIBRARY_SUFFIX}"
  INTERFACE_INCLUDE_DIRECTORIES "${_gpu_buffer_prefix}/include")

add_library(gpu-buffer::static STATIC IMPORTED)
set_target_properties(gpu-buffer::static PROPERTIES
  IMPORTED_LOCATION "${_gpu_buffer_prefix}/lib/libgpu_buffer_c.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_gpu_buffer_prefix}/include"
  INTERFACE_LINK_LIBRARIES "Threads::Threads;${CMAKE_DL_LIBS};m")

# A tool that is loaded into other programs must not export Rust's runtime into them.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set_target_properties(gpu-buffer::static PROPERTIES
    INTERFACE_LINK_OPTIONS "LINKER:--exclude-libs,libgpu_buffer_c.a;LINKER:--gc-sections")
endif()
unset(_gpu_buffer_prefix)
