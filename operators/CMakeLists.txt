add_subdirectory(elements)
