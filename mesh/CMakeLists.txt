add_library(
  curlew_mesh STATIC
  arrays.c
  cells/geometry.c
  cells/hilbert.c
  cells/list.c
  cells/order.c
  facets.c
  groups.c
  mesh.c
  partition.c
  refine/centres.c
  refine/children.c
  refine/lineage.c
  refine/local.c
  refine/marks.c
  refine/uniform.c
  route.c
  sources/box.c
  sources/check.c
  sources/check_periodic.c
  sources/file.c
  sources/given.c
  sources/gmsh/cells.c
  sources/gmsh/elements.c
  sources/gmsh/model.c
  sources/gmsh/parse.c
  sources/gmsh/periodic.c
  sources/gmsh/stream.c
  sources/gmsh/types.c
  sources/hdf5.c
  sources/lattice.c
  sources/plex.c
  sources/source.c
  topology/halo.c
  topology/masks.c
  topology/share.c
  topology/topology.c)
target_include_directories(curlew_mesh PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(curlew_mesh PUBLIC curlew_elements)

add_subdirectory(space)
