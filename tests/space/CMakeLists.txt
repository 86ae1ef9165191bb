foreach(subject conformity interpolation numbering)
  curlew_test(space_${subject} SOURCES ${subject}.c LIBRARIES curlew_test_support RANKS 1 2 3)
endforeach()
curlew_test(space_hanging SOURCES hanging.c LIBRARIES curlew_test_support RANKS 1 3)
