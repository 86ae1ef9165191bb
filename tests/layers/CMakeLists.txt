find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

curlew_program_test(layers -m unittest test_layers)
