# Run by CPack. dpkg-shlibdeps sees only what is linked, so this adds the packages that hold the
# libraries loaded on demand, at the upstream versions whose headers the build used.
find_program(SHLIBDEPS dpkg-shlibdeps)
if(NOT SHLIBDEPS)
  message(FATAL_ERROR "The .deb needs dpkg-shlibdeps, from dpkg-dev. scripts/package installs it.")
endif()

foreach(library IN LISTS CPACK_SESSIONS_LOADED_LIBRARIES)
  get_filename_component(file "${library}" REALPATH)
  # Where /lib is a link to /usr/lib, dpkg knows a file by only one of its two names.
  string(REGEX REPLACE "^/usr/lib/" "*/lib/" pattern "${file}")
  execute_process(COMMAND dpkg-query --search "${pattern}" OUTPUT_VARIABLE owner ERROR_QUIET)
  if(NOT owner MATCHES "^([a-z0-9.+-]+)(:[a-z0-9-]+)?: ")
    message(FATAL_ERROR "No installed package holds '${file}', so the .deb cannot depend on one.")
  endif()
  set(package "${CMAKE_MATCH_1}")
  execute_process(COMMAND dpkg-query --show "--showformat=\${Version}" "${package}${CMAKE_MATCH_2}"
    OUTPUT_VARIABLE version COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE "-[^-]*$" "" version "${version}")
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${package} (>= ${version})")
endforeach()
