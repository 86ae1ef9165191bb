pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

configure_file(environment.cmake.in environment.cmake @ONLY)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/environment.cmake")

# curlew_run(NAME RANKS COMMAND...) registers one run under MPI, in tests/. Exit status 77 means skipped.
function(curlew_run name ranks)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} ${ARGN}
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/tests")
  set_tests_properties(${name} PROPERTIES PROCESSORS ${ranks} SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

# curlew_test(NAME SOURCES file... LIBRARIES target... [RANKS n...] [GPU]) builds a cmocka program and runs it on each
# count. With GPU it runs again with -backend cuda, under the label gpu.
function(curlew_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU" "" "SOURCES;LIBRARIES;RANKS")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${arg_LIBRARIES} curlew_test_check)
  if(NOT arg_RANKS)
    set(arg_RANKS 1)
  endif()
  foreach(ranks IN LISTS arg_RANKS)
    curlew_run(${name}_np${ranks} ${ranks} $<TARGET_FILE:test_${name}>)
    if(arg_GPU)
      curlew_run(${name}_cuda_np${ranks} ${ranks} $<TARGET_FILE:test_${name}> -backend cuda)
      set_tests_properties(${name}_cuda_np${ranks} PROPERTIES LABELS gpu)
    endif()
  endforeach()
endfunction()

foreach(layer support elements mesh space operators forms solvers miniapp jobs layers install)
  add_subdirectory(${layer})
endforeach()
