add_library(ocelot_choices STATIC choices.c fingerprint.c tuning.c)
target_link_libraries(ocelot_choices PUBLIC ocelot_json)
