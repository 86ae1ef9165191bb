file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(curlew_forms STATIC ${sources})
target_include_directories(curlew_forms PUBLIC include PRIVATE ../operators)
target_link_libraries(curlew_forms PUBLIC curlew_operators curlew_mesh)

file(GLOB qfunction_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/qfunctions/*.h")
curlew_embed(curlew_forms curlew_qfunctions ${qfunction_files})
curlew_add_prebuilt_kernels(curlew_forms)
