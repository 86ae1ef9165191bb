curlew_test(quadrature SOURCES quadrature.c LIBRARIES curlew_elements)
curlew_test(elements SOURCES elements.c ../support/formula.c LIBRARIES curlew_elements)
