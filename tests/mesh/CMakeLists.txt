foreach(name box files)
  curlew_test(mesh_${name} SOURCES ${name}.c support.c LIBRARIES curlew_mesh RANKS 1 2 3)
endforeach()
