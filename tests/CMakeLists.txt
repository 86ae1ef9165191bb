pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# curlew_test(NAME SOURCES file... LIBRARIES target... [RANKS n...]) builds a cmocka program and runs it on each count.
function(curlew_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;RANKS")
  add_executable(test_${name} ${arg_SOURCES})
  target_include_directories(test_${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(test_${name} PRIVATE ${arg_LIBRARIES} curlew_petsc PkgConfig::CMOCKA)
  if(NOT arg_RANKS)
    set(arg_RANKS 1)
  endif()
  foreach(ranks IN LISTS arg_RANKS)
    add_test(NAME ${name}_np${ranks} COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:test_${name}>
             WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/tests")
  endforeach()
endfunction()

foreach(layer elements mesh space operators miniapp)
  add_subdirectory(${layer})
endforeach()
