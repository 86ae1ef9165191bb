file(GLOB sources CONFIGURE_DEPENDS cg.c cycle/*.c)
add_library(curlew_solvers STATIC ${sources})
target_include_directories(curlew_solvers PUBLIC include "${PROJECT_SOURCE_DIR}" PRIVATE ../operators)
target_link_libraries(curlew_solvers PUBLIC curlew_operators curlew_mesh)
