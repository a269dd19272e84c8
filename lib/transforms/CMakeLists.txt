ocelot_add_library(transforms EXCEPT serialize/helpers/)
target_link_libraries(ocelot_transforms PUBLIC ocelot_ir m)

file(GLOB helpers CONFIGURE_DEPENDS serialize/helpers/*.c)
ocelot_embed_bitcode(ocelot_transforms helper_bitcode SOURCES ${helpers}
  FLAGS -fno-unroll-loops -mno-implicit-float -fno-delete-null-pointer-checks)
