add_library(ocelot_driver STATIC driver.c header.c images.c library.c objects.c options.c plain.c record.c tuned.c)
target_link_libraries(ocelot_driver PUBLIC ocelot_choices ocelot_fatbin ocelot_frontend ocelot_ir ocelot_jit
                      PRIVATE ocelot_amdgpu ocelot_nvptx ocelot_translate ocelot_x86)
