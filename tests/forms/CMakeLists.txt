foreach(subject facets robin)
  curlew_test(forms_${subject} SOURCES ${subject}.c support.c LIBRARIES curlew_test_support operator_testing RANKS 1 3 GPU)
endforeach()
curlew_test(forms_indices SOURCES indices.c support.c LIBRARIES curlew_test_support operator_testing GPU)
