# cmake -B build -DCMAKE_PREFIX_PATH=/where/curlew/is/installed && cmake --build build && build/elasticity
cmake_minimum_required(VERSION 3.22)
project(Examples LANGUAGES C)

find_package(Curlew 0.1 REQUIRED)
foreach(example inductance elasticity)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE Curlew::curlew)
endforeach()

# Curlew::operators is another name for the same library.
add_executable(bar bar.c)
target_link_libraries(bar PRIVATE Curlew::operators)
