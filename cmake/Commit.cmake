# Runs at every build, and rewrites HEADER only if the commit of SOURCE has changed. It is empty outside a checkout.
if(EXISTS "${SOURCE}/.git")
  execute_process(COMMAND git --no-optional-locks describe --always --dirty --abbrev=12 WORKING_DIRECTORY "${SOURCE}"
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
file(CONFIGURE OUTPUT "${HEADER}" CONTENT "#define CURLEW_COMMIT \"${commit}\"\n")
