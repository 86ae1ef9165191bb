find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

foreach(name driver release verification whole_runs)
  curlew_program_test(${name} -m unittest test_${name})
  set_property(TEST program_${name} APPEND PROPERTY ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/miniapp")
endforeach()
