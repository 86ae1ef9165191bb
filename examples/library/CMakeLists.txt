# cmake -B build -DCMAKE_PREFIX_PATH=/where/curlew/is/installed && cmake --build build && build/bar
cmake_minimum_required(VERSION 3.22)
project(Bar LANGUAGES C)

find_package(Curlew 0.1 REQUIRED)
add_executable(bar bar.c)
target_link_libraries(bar PRIVATE Curlew::operators)
