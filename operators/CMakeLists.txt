add_subdirectory(elements)

file(GLOB sources CONFIGURE_DEPENDS exchange/*.c fused/*.c objects/*.c parallel/*.c runtime/*.c sparse/*.c)
add_library(curlew_operators STATIC ${sources})
target_include_directories(curlew_operators PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" PRIVATE .)
target_compile_definitions(curlew_operators PRIVATE _GNU_SOURCE)
target_link_libraries(curlew_operators PUBLIC curlew_elements PRIVATE ${CMAKE_DL_LIBS})
if(CUDAToolkit_FOUND)
  target_compile_definitions(curlew_operators PRIVATE CURLEW_HAVE_TOOLKIT)
  set_source_files_properties(runtime/cuda.c PROPERTIES COMPILE_DEFINITIONS "CURLEW_CARDS=\"${curlew_cards}\"")
  # Older CMake makes CUDA::nvrtc link the driver, which a machine without a GPU lacks.
  target_link_libraries(curlew_operators PRIVATE "${CUDA_nvrtc_LIBRARY}" CUDA::cudart)
endif()

file(GLOB kernel_files CONFIGURE_DEPENDS kernels/*.h)
curlew_embed(curlew_operators curlew_kernel_files ${kernel_files})
curlew_add_prebuilt_kernels(curlew_operators)
