target_sources(curlew_mesh PRIVATE cells.c entity_map.c indices.c interpolate.c joins.c numbering.c space.c)
