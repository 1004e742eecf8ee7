# A release serves those who ask for it, or for an earlier one with the same major version.
set(PACKAGE_VERSION "@VERSION@")
string(REGEX MATCH "^[0-9]+" _gpu_buffer_major "${PACKAGE_VERSION}")
if(PACKAGE_FIND_VERSION_MAJOR EQUAL _gpu_buffer_major AND NOT PACKAGE_VERSION VERSION_LESS PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_VERSION VERSION_EQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
