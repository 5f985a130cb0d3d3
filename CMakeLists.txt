cmake_minimum_required(VERSION 3.20)
project(sessions VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "Sandboxed working trees for coding agents, cleaned up when their work has merged")

include(GNUInstallDirs)
include(cmake/Embed.cmake)
include(cmake/Soname.cmake)

option(SESSIONS_WERROR "Treat compiler warnings as errors" OFF)
option(SESSIONS_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SESSIONS_THREAD_SANITIZE "Build with ThreadSanitizer" OFF)
option(SESSIONS_FUZZ "Build the libFuzzer targets, which need clang" OFF)
option(SESSIONS_TESTS "Build the unit tests, which need cmocka" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LINKED REQUIRED IMPORTED_TARGET sqlite3>=3.35 libcjson libseccomp)
# These are loaded on first use: the build takes only their headers and their names.
pkg_check_modules(GIT2 REQUIRED libgit2>=1.1)
pkg_check_modules(CURL REQUIRED libcurl)
pkg_check_modules(NETTLE REQUIRED nettle)
pkg_check_modules(NCURSES REQUIRED ncursesw>=6.1)
pkg_check_modules(VTERM REQUIRED vterm)
find_soname(NCURSES_SONAME "${pkgcfg_lib_NCURSES_ncursesw}")
find_soname(VTERM_SONAME "${pkgcfg_lib_VTERM_vterm}")
find_soname(NETTLE_SONAME "${pkgcfg_lib_NETTLE_nettle}")
find_soname(GIT2_SONAME "${pkgcfg_lib_GIT2_git2}")
find_soname(CURL_SONAME "${pkgcfg_lib_CURL_curl}")

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings
  -Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition -Wimplicit-fallthrough
  -fstack-protector-strong)
if(SESSIONS_WERROR)
  add_compile_options(-Werror)
endif()
if(SESSIONS_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(SESSIONS_THREAD_SANITIZE)
  add_compile_options(-fsanitize=thread -fno-omit-frame-pointer)
  add_link_options(-fsanitize=thread)
endif()
if(SESSIONS_SANITIZE OR SESSIONS_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    # With both as shared libraries UBSan ignores log_path, and the tests would miss its reports.
    add_link_options(-static-libasan -static-libubsan)
  endif()
endif()

file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS
  base/*.c db/*.c pr/*.c sandbox/*.c worktree/*.c sessions/*.c)
embed_files(${PROJECT_BINARY_DIR}/builtin_presets.c sessions/presets/preset_builtin.h
  "builtin_preset builtin_presets" sessions/presets/*.json NAME_WE)
add_library(core STATIC ${CORE_SOURCES} ${PROJECT_BINARY_DIR}/builtin_presets.c)
target_include_directories(core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(core SYSTEM PUBLIC ${GIT2_INCLUDE_DIRS} ${CURL_INCLUDE_DIRS}
  ${NETTLE_INCLUDE_DIRS} ${NCURSES_INCLUDE_DIRS} ${VTERM_INCLUDE_DIRS})
target_compile_definitions(core PUBLIC _GNU_SOURCE _FILE_OFFSET_BITS=64
  SESSIONS_VERSION="${PROJECT_VERSION}" GIT2_SONAME="${GIT2_SONAME}" CURL_SONAME="${CURL_SONAME}"
  NETTLE_SONAME="${NETTLE_SONAME}" NCURSES_SONAME="${NCURSES_SONAME}" VTERM_SONAME="${VTERM_SONAME}")
# Relative, so that the program finds its AppArmor profile below any prefix.
file(RELATIVE_PATH DATA_FROM_BIN ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
set_property(SOURCE sandbox/features.c PROPERTY COMPILE_DEFINITIONS
  DATA_FROM_BIN="${DATA_FROM_BIN}")
target_link_libraries(core PUBLIC PkgConfig::LINKED Threads::Threads ${CMAKE_DL_LIBS})

file(GLOB_RECURSE COMMAND_SOURCES CONFIGURE_DEPENDS cmd/*.c)
list(FILTER COMMAND_SOURCES EXCLUDE REGEX "/main\\.c$")
embed_files(${PROJECT_BINARY_DIR}/completion_scripts.c cmd/completion/scripts.h
  "completion_script completion_scripts" completions/*.*sh NAME)
add_library(commands STATIC ${COMMAND_SOURCES} ${PROJECT_BINARY_DIR}/completion_scripts.c)
target_link_libraries(commands PUBLIC core)

add_executable(sessions cmd/main.c)
target_link_libraries(sessions PRIVATE commands)
# The profile for the program as it lies in the build folder. Installing writes another.
get_filename_component(program ${PROJECT_BINARY_DIR} REALPATH)
string(APPEND program /sessions)
configure_file(packaging/apparmor.in apparmor/sessions @ONLY)

add_custom_command(OUTPUT sessions.1 DEPENDS sessions docs/sessions.1.in VERBATIM
  COMMAND sessions __manual ${PROJECT_SOURCE_DIR}/docs/sessions.1.in > sessions.1)
add_custom_target(manual ALL DEPENDS sessions.1)

include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(SESSIONS_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(SESSIONS_TESTS OR SESSIONS_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
