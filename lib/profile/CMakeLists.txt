add_library(ocelot_profile STATIC html.c summary.c tables.c text.c timeline.c)
target_link_libraries(ocelot_profile PUBLIC ocelot_json)
