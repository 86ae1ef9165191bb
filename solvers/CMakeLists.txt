file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(curlew_solvers STATIC ${sources})
target_include_directories(curlew_solvers PUBLIC include PRIVATE ../operators)
target_link_libraries(curlew_solvers PUBLIC curlew_forms)
