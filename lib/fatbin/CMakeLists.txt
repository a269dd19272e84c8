find_library(ZSTD_LIBRARY zstd REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)

add_library(ocelot_fatbin STATIC container.c container_pack.c container_unpack.c nvidia.c nvidia_key.c select.c)
target_link_libraries(ocelot_fatbin PUBLIC ocelot_support PRIVATE ${ZSTD_LIBRARY} ${LZ4_LIBRARY})
