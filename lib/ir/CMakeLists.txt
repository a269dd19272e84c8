add_library(ocelot_ir STATIC cfg.c flow.c ir.c markers.c parts.c passes.c promote.c)
target_link_libraries(ocelot_ir PUBLIC ocelot_support llvm)
