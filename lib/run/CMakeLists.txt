add_library(ocelot_run STATIC cache.c embedded.c run.c supervise.c)
target_link_libraries(ocelot_run PUBLIC ocelot_fatbin ocelot_jit ocelot_json ocelot_object ocelot_settings)
