foreach(subject conformity interpolation numbering)
  curlew_test(space_${subject} SOURCES ${subject}.c LIBRARIES curlew_test_support RANKS 1 2 3)
endforeach()
