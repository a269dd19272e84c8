add_library(ocelot_gpu STATIC image.c module.c)
target_link_libraries(ocelot_gpu PUBLIC ocelot_transforms PRIVATE ocelot_fatbin)
