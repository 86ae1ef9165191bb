add_library(curlew_expression STATIC expression/graph.c expression/operations.c expression/parse.c
                                     expression/schedule.c)
target_include_directories(curlew_expression PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(curlew_expression PUBLIC curlew_petsc)

add_executable(
  curlew
  adapt/adapt.c
  adapt/cell_values.c
  adapt/estimate.c
  main.c
  model/data.c
  model/domain.c
  model/model.c
  model/problems.c
  model/selection.c
  multigrid/cell_sizes.c
  multigrid/coarse/algebraic.c
  multigrid/coarse/auxiliary.c
  multigrid/coarse/chebyshev.c
  multigrid/coarse/coarse.c
  multigrid/coarse/cycle.c
  multigrid/coarse/grid.c
  multigrid/coarse/hierarchy.c
  multigrid/coarse/inverse.c
  multigrid/coarse/origins.c
  multigrid/coarse/rows.c
  multigrid/coarse/skeleton.c
  multigrid/coarse/wrap.c
  multigrid/compatibility.c
  multigrid/level.c
  multigrid/multigrid.c
  multigrid/settings.c
  multigrid/transfer.c
  program/arguments.c
  program/case_file.c
  program/device.c
  program/failure.c
  program/file.c
  program/findings.c
  program/options.c
  program/progress.c
  program/provenance.c
  program/ranks.c
  program/report.c
  results/capacitance.c
  results/energy.c
  results/flux.c
  results/groups.c
  results/lagrange.c
  results/locate.c
  results/output.c
  results/piece.c
  results/probe.c
  results/results.c
  results/vtu.c
  solver/benchmark.c
  solver/binding.c
  solver/discretization.c
  solver/field.c
  solver/formula.c
  solver/krylov.c
  solver/load.c
  solver/neumann.c
  solver/physics.c
  solver/sampler.c
  solver/solve.c
  solver/surface.c
  solver/system.c
  solver/tabulation.c
  study/run.c
  study/sweep.c
  study/verify.c)
set_target_properties(curlew PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_compile_definitions(curlew PRIVATE CURLEW_VERSION="${PROJECT_VERSION}")
target_link_libraries(curlew PRIVATE curlew_expression curlew_operators curlew_mesh PkgConfig::JANSSON
                                     $<TARGET_NAME_IF_EXISTS:CUDA::cudart>)

add_custom_target(
  curlew_commit BYPRODUCTS commit.h
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}" "-DHEADER=${CMAKE_CURRENT_BINARY_DIR}/commit.h" -P
          "${PROJECT_SOURCE_DIR}/cmake/Commit.cmake")
add_dependencies(curlew curlew_commit)
target_include_directories(curlew PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

file(GLOB qfunction_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/qfunctions/*.h")
curlew_embed(curlew curlew_qfunctions ${qfunction_files})
