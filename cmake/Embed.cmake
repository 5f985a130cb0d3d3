# Writes `output`: the array `table` that `header` declares, with a row for each file that matches
# `pattern`. A row is the `part` of the file's name (NAME or NAME_WE) and its content.
function(embed_files output header table pattern part)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(rows "")
  foreach(file IN LISTS files)
    get_filename_component(name ${file} ${part})
    file(READ ${file} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND rows "\t{ \"${name}\", \"${bytes}\" },\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "@header@"

const struct @table@[] = {
@rows@	{ 0 },
};
]])
endfunction()
