foreach(name box facets files pieces plex refine)
  curlew_test(mesh_${name} SOURCES ${name}.c support.c LIBRARIES curlew_mesh RANKS 1 2 3)
endforeach()
curlew_test(mesh_hdf5 SOURCES hdf5.c support.c LIBRARIES curlew_mesh RANKS 1 3)
