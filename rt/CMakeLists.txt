find_package(Threads REQUIRED)
# It is opened at run time.
find_library(OPENMP_LIBRARY NAMES omp HINTS ${LLVM_LIBDIR} REQUIRED)

set(inventory devices/inventory.c devices/gpu/driver.c devices/nvidia/driver.c devices/amd/driver.c
              devices/cpu/arch/x86_64/arch.c)
ocelot_sources(sources EXCEPT tools/ interpose/ devices/cpu/team/team.c devices/cpu/texture/gang/ ${inventory})

# For a file that needs LLVM's clang. The flags follow the file's name.
function(compile_with_clang object source)
  add_custom_command(OUTPUT ${object}.o DEPENDS ${source} DEPFILE ${object}.d VERBATIM
    COMMAND ${LLVM_BINDIR}/clang -c -O2 -gdwarf-4 -fPIC -fvisibility=hidden -ftls-model=initial-exec -D_GNU_SOURCE
            -Wall -Wextra -Werror -MD -I${CMAKE_CURRENT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include
            -I${PROJECT_SOURCE_DIR}/lib ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object}.o)
  set(sources ${sources} ${object}.o PARENT_SCOPE)
endfunction()

string(COMPARE EQUAL "${OCELOT_SANITIZE}" thread thread_sanitizer)
set(team devices/cpu/team/team.c)
compile_with_clang(team ${team} -fopenmp -DTHREAD_SANITIZER=${thread_sanitizer})

set(sampler devices/cpu/texture/gang/sampler.c)
set(as_written -ffp-contract=off -fno-math-errno -fno-strict-aliasing -fwrapv -fno-vectorize -fno-slp-vectorize
               -Wno-psabi)
compile_with_clang(sampler8 ${sampler} ${as_written} -DLANES=8)
compile_with_clang(sampler16 ${sampler} ${as_written} -DLANES=16 -march=x86-64-v3)
compile_with_clang(sampler32 ${sampler} ${as_written} -DLANES=32 -march=x86-64-v4 -mprefer-vector-width=512)

# Never built: it gives those files their entries in compile_commands.json.
add_library(ocelot_clang_listing OBJECT EXCLUDE_FROM_ALL ${team} ${sampler})
target_include_directories(ocelot_clang_listing PRIVATE .)
target_compile_options(ocelot_clang_listing PRIVATE -fopenmp -DLANES=16)

# `ocelot info` finds devices as the runtime does.
add_library(ocelot_inventory STATIC ${inventory})
target_include_directories(ocelot_inventory PUBLIC .)
target_link_libraries(ocelot_inventory PUBLIC ocelot_common)

add_library(ocelot SHARED ${sources})
target_include_directories(ocelot PRIVATE .)
target_compile_options(ocelot PRIVATE $<$<COMPILE_LANGUAGE:C>:-ftls-model=initial-exec -fno-plt>)
# The checker finds the name of a call on the stack.
file(GLOB_RECURSE api api/*.c)
set_source_files_properties(${api} PROPERTIES COMPILE_OPTIONS -fno-optimize-sibling-calls)
# ThreadSanitizer may take a worker's fibers for one thread, but must not count the frames that they abandon.
if(thread_sanitizer)
  file(GLOB exec devices/cpu/exec/*.c)
  set_source_files_properties(${exec} PROPERTIES COMPILE_OPTIONS --param=tsan-instrument-func-entry-exit=0)
endif()
# A program should load no other library for Ocelot's sake, so the decompressors are linked in.
find_library(zstd_archive libzstd.a REQUIRED)
find_library(lz4_archive liblz4.a REQUIRED)
target_link_libraries(ocelot PRIVATE ocelot_inventory ocelot_common ${zstd_archive} ${lz4_archive} Threads::Threads m)
# The library stays loaded after dlclose, since its threads and signal handlers outlive their users.
target_link_options(ocelot PRIVATE LINKER:--no-undefined,-Bsymbolic-functions,-z,nodelete,--exclude-libs=ALL
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# The loader finds libomp by itself. LLVM's folder must stay out of the rpath: it holds a libgomp that is libomp.
set_target_properties(ocelot PROPERTIES SKIP_BUILD_RPATH ON LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(ocelot PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
# All that a linked program needs.
install(TARGETS ocelot LIBRARY DESTINATION lib COMPONENT runtime NAMELINK_COMPONENT Unspecified)
