# Set `variable` to the name under which the dynamic loader knows `library`, and add the library
# to LOADED_LIBRARIES, on which the package depends.
function(find_soname variable library)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p "${library}" OUTPUT_VARIABLE headers)
  if(NOT headers MATCHES "SONAME +([^ \n]+)")
    message(FATAL_ERROR "Cannot read the soname of '${library}'")
  endif()
  set(${variable} "${CMAKE_MATCH_1}" PARENT_SCOPE)
  set(LOADED_LIBRARIES ${LOADED_LIBRARIES} "${library}" PARENT_SCOPE)
endfunction()
