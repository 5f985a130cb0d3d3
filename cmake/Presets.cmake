# Writes the table of sessions/agents/preset_builtin.h to `output`, from the files in agents/.
function(embed_presets output)
  file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/agents/*.json)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${presets})
  set(rows "")
  foreach(preset IN LISTS presets)
    get_filename_component(name ${preset} NAME_WE)
    file(READ ${preset} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND rows "\t{ \"${name}\", \"${bytes}\" },\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "sessions/agents/preset_builtin.h"

const struct builtin_preset builtin_presets[] = {
@rows@	{ 0 },
};
]])
endfunction()
