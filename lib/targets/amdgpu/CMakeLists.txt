add_library(ocelot_amdgpu STATIC amdgpu.c entry.c hardware.c library.c lockstep.c spaces.c stack.c turns.c workarounds.c)
target_link_libraries(ocelot_amdgpu PUBLIC ocelot_gpu)

# It stays unoptimized until the processor, and so the size of a wave, is known.
set(library heap.c mailbox.c threads.c turns.c warps.c)
list(TRANSFORM library PREPEND device/)
ocelot_embed_bitcode(ocelot_amdgpu ocelot_amdgpu_library SOURCES ${library}
  FLAGS @${CMAKE_CURRENT_SOURCE_DIR}/device/flags.txt -fno-ident -Xclang -disable-llvm-passes)
