// The families of elements, in the order of the de Rham sequence.
#include <curlew/element.h>

static const CurlewFamilyInfo families[CURLEW_NUM_FAMILIES] = {
    [CURLEW_H1] = {.family = CURLEW_H1,
                   .name = "H1",
                   .derivative_name = "grad",
                   .map = CURLEW_IDENTITY,
                   .derivative_maps = {[1] = CURLEW_COVARIANT, CURLEW_COVARIANT, CURLEW_COVARIANT},
                   .value_sizes = {1, 1, 1, 1},
                   .derivative_sizes = {0, 1, 2, 3},
                   .max_tensor_degree = 8,
                   .max_dense_degree = 6},
    [CURLEW_HCURL] = {.family = CURLEW_HCURL,
                      .name = "H(curl)",
                      .derivative_name = "curl",
                      .map = CURLEW_COVARIANT,
                      .derivative_maps = {[2] = CURLEW_DENSITY, CURLEW_CONTRAVARIANT},
                      .value_sizes = {0, 1, 2, 3},
                      .derivative_sizes = {0, 0, 1, 3},
                      .oriented = PETSC_TRUE,
                      .entity_dim = 1,
                      .max_tensor_degree = 6,
                      .max_dense_degree = 5,
                      .previous = &families[CURLEW_H1]}};

const CurlewFamilyInfo *CurlewFamilyGetInfo(CurlewFamily family) {
  return &families[family];
}
