pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB UNIT_TESTS CONFIGURE_DEPENDS test_*.c)
foreach(source ${UNIT_TESTS})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE commands PkgConfig::CMOCKA)
  target_compile_definitions(${name} PRIVATE TEST_SUPPORT="${PROJECT_SOURCE_DIR}/tests/support")
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# A command-line test builds this inside a sandbox. Here it meets the warnings and the linter.
add_library(syscalls OBJECT ../cli/syscalls.c)
target_compile_definitions(syscalls PRIVATE _GNU_SOURCE)
