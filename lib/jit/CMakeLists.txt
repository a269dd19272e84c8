add_library(ocelot_jit STATIC request.c)
target_link_libraries(ocelot_jit PUBLIC ocelot_fatbin)
