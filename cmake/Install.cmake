# What `cmake --install` lays down.
install(TARGETS sessions)
install(FILES ${PROJECT_BINARY_DIR}/sessions.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md LICENSE TYPE DOC)
# In a folder of that name, so that the README's links hold.
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN *.md)
install(FILES completions/completion.bash RENAME sessions
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completions/completion.fish RENAME sessions.fish
  DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

configure_file(cmake/InstallForPrefix.cmake.in InstallForPrefix.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/InstallForPrefix.cmake)
