add_library(curlew_test_check STATIC refusal.c)
target_include_directories(curlew_test_check PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(curlew_test_check PUBLIC curlew_petsc PkgConfig::CMOCKA)

add_library(curlew_test_support STATIC fields.c formula.c meshes.c)
target_link_libraries(curlew_test_support PUBLIC curlew_mesh curlew_test_check)
