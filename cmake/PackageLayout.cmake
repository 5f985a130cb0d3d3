# Run by CPack on the staged files: what Debian's policy asks for beyond `cmake --install`.
set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")
execute_process(COMMAND gzip -9n "${share}/man/man1/sessions.1" COMMAND_ERROR_IS_FATAL ANY)
configure_file("${share}/doc/sessions/LICENSE" "${share}/doc/sessions/copyright" COPYONLY)
# The folders were made under the umask of whoever builds.
execute_process(COMMAND chmod -R u+rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
