add_library(ocelot_nvptx STATIC markers.c nvptx.c)
target_link_libraries(ocelot_nvptx PUBLIC ocelot_gpu)
