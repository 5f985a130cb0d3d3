# Set `variable` to the name under which the dynamic loader knows `library`, and add the library
# to LOADED_LIBRARIES, on which the package depends.
function(find_soname variable library)
  # The file that the linker takes may be a script that names the real one.
  file(STRINGS "${library}" script LIMIT_INPUT 200 REGEX "^INPUT\\(")
  if(script MATCHES "^INPUT\\(([^ )]+)")
    get_filename_component(folder "${library}" DIRECTORY)
    find_file(${variable}_FILE "${CMAKE_MATCH_1}" PATHS "${folder}" "/lib/${CMAKE_LIBRARY_ARCHITECTURE}" /lib64 NO_DEFAULT_PATH)
    set(library "${${variable}_FILE}")
  endif()
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p "${library}" OUTPUT_VARIABLE headers)
  if(NOT headers MATCHES "SONAME +([^ \n]+)")
    message(FATAL_ERROR "Cannot read the soname of '${library}'")
  endif()
  set(${variable} "${CMAKE_MATCH_1}" PARENT_SCOPE)
  set(LOADED_LIBRARIES ${LOADED_LIBRARIES} "${library}" PARENT_SCOPE)
endfunction()
