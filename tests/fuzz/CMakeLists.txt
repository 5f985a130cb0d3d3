# Each fuzz_NAME.c is one libFuzzer target, with its first inputs in seeds/NAME/. Outside a fuzzing
# build they are only compiled, so that they meet the warnings and the linter.
file(GLOB FUZZ_TARGETS CONFIGURE_DEPENDS fuzz_*.c)
if(NOT SESSIONS_FUZZ)
  add_library(fuzz_objects OBJECT ${FUZZ_TARGETS})
  target_link_libraries(fuzz_objects PRIVATE commands)
  return()
endif()

add_custom_target(fuzzers)
foreach(source ${FUZZ_TARGETS})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE commands)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
