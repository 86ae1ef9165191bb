# curlew_embed(TARGET SYMBOL FILE...) compiles text files into TARGET as
#   const char *const SYMBOL[] = {"name", "text", ..., NULL};
# where a name is the file's name without its folder.
function(curlew_embed target symbol)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "^[^/]" OUTPUT_VARIABLE files)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DSYMBOL=${symbol}" "-DFILES=${files}" "-DOUTPUT=${output}" -P
            "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${files} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  set(source "const char *const ${SYMBOL}[] = {\n")
  foreach(path IN LISTS FILES)
    get_filename_component(name "${path}" NAME)
    file(READ "${path}" bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND source "  \"${name}\", \"${bytes}\",\n")
  endforeach()
  file(WRITE "${OUTPUT}" "${source}  0};\n")
endif()
