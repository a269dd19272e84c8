add_library(ocelot_settings STATIC keys.c settings.c syntax.c)
target_link_libraries(ocelot_settings PUBLIC ocelot_support)
