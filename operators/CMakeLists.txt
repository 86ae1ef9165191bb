add_subdirectory(elements)

add_library(
  curlew_operators STATIC
  fused/apply.c
  fused/block_sums.c
  fused/dense_plan.c
  fused/diagonal.c
  fused/entries.c
  fused/glue.c
  fused/operator.c
  fused/orthogonal.c
  fused/scratch_layout.c
  fused/standalone.c
  fused/tensor_plan.c
  fused/term.c
  fused/term_run.c
  objects/basis.c
  objects/entries.c
  objects/geometry.c
  objects/owner_sum.c
  objects/packing.c
  objects/qfunction.c
  objects/restriction.c
  objects/restriction_apply.c
  objects/signature.c
  parallel/arrivals.c
  parallel/assembly.c
  parallel/distributed.c
  parallel/galerkin.c
  parallel/host_rows.c
  parallel/matrix.c
  parallel/sparse.c
  runtime/backend.c
  runtime/cache.c
  runtime/compilation.c
  runtime/cpu.c
  runtime/cuda.c
  runtime/kernel.c
  runtime/launch.c
  runtime/nvrtc.c
  runtime/phases.c
  runtime/profile.c
  runtime/quota.c
  runtime/reduce.c
  runtime/scan.c
  runtime/source.c
  runtime/text.c
  runtime/threads.c
  runtime/vectors.c)
target_include_directories(curlew_operators PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" PRIVATE .)
target_compile_definitions(curlew_operators PRIVATE _GNU_SOURCE)
target_link_libraries(curlew_operators PUBLIC curlew_elements PRIVATE ${CMAKE_DL_LIBS})
if(CUDAToolkit_FOUND)
  target_compile_definitions(curlew_operators PRIVATE CURLEW_HAVE_TOOLKIT)
  # Older CMake makes CUDA::nvrtc link the driver, which a machine without a GPU lacks.
  target_link_libraries(curlew_operators PRIVATE "${CUDA_nvrtc_LIBRARY}" CUDA::cudart)
endif()

file(GLOB kernel_files CONFIGURE_DEPENDS kernels/*.h)
curlew_embed(curlew_operators curlew_kernel_files ${kernel_files})
curlew_add_prebuilt_kernels(curlew_operators)
