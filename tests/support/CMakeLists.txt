add_library(curlew_test_support STATIC fields.c formula.c meshes.c)
target_link_libraries(curlew_test_support PUBLIC curlew_mesh PkgConfig::CMOCKA)
