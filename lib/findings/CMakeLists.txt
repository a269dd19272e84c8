add_library(ocelot_findings STATIC kinds.c sarif.c suppressions.c tally.c text.c)
target_compile_definitions(ocelot_findings PRIVATE OCELOT_VERSION="${PROJECT_VERSION}")
target_link_libraries(ocelot_findings PUBLIC ocelot_json)
