add_library(operator_testing STATIC support/folder.c support/harness.c support/indexing.c support/model.c
                                    support/physics.c support/reference.c support/system.c)
curlew_embed(operator_testing physics_files physics/coupled.h physics/general.h physics/single.h)
target_link_libraries(operator_testing PUBLIC curlew_library curlew_test_check)

foreach(name memory restriction basis qfunction families operator masks)
  curlew_test(${name} SOURCES ${name}.c LIBRARIES operator_testing GPU)
endforeach()
curlew_test(matrix SOURCES matrix.c LIBRARIES operator_testing RANKS 1 2 3 GPU)
curlew_test(cg SOURCES cg.c LIBRARIES operator_testing RANKS 1 2 GPU)
curlew_test(nvrtc SOURCES nvrtc.c LIBRARIES operator_testing)
curlew_test(vectors SOURCES vectors.c LIBRARIES operator_testing RANKS 1 2 GPU)
curlew_test(block_sums SOURCES block_sums.c LIBRARIES curlew_operators operator_testing GPU)
target_include_directories(test_block_sums PRIVATE "${PROJECT_SOURCE_DIR}/operators")
curlew_test(cards SOURCES cards.c LIBRARIES curlew_operators operator_testing GPU)
target_include_directories(test_cards PRIVATE "${PROJECT_SOURCE_DIR}/operators")

# This one starts its own MPI processes, so it runs without mpiexec.
add_executable(test_cache cache.c)
target_link_libraries(test_cache PRIVATE operator_testing)
add_test(NAME cache COMMAND test_cache)
add_test(NAME cache_cuda COMMAND test_cache -backend cuda)
set_tests_properties(cache_cuda PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
