# Libraries with the names of NVIDIA's, which bring in libocelot.so. They have a folder of their own, so that
# installing Ocelot shadows nothing.
set(folder lib/ocelot)

function(ocelot_add_link name original)
  file(CREATE_LINK ${original} ${PROJECT_BINARY_DIR}/${folder}/${name} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/${folder}/${name} DESTINATION ${folder})
endfunction()

function(ocelot_add_standin name version source)
  set(target standin_${name}${version})
  add_library(${target} SHARED ${source})
  add_dependencies(standins ${target})
  target_include_directories(${target} PRIVATE ..)
  target_link_libraries(${target} PRIVATE ocelot)
  set(file lib${name}.so.${version})
  # Programs ask NVIDIA's runtime for symbols of a version that is named like the file.
  target_link_options(${target} PRIVATE LINKER:--no-as-needed,--default-symver)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX "" BUILD_WITH_INSTALL_RPATH ON
                        INSTALL_RPATH $ORIGIN/.. LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  install(TARGETS ${target} DESTINATION ${folder})
  ocelot_add_link(ocelot-${file} ${file}) # For `ocelot run`.
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
add_custom_target(standins)
ocelot_add_standin(cuda 1 empty.c)
ocelot_add_standin(cudart 13 empty.c)
ocelot_add_standin(cudart 12 cudart.c)
ocelot_add_standin(cudart 11.0 cudart.c)
target_compile_definitions(standin_cudart12 PRIVATE VERSION=12)
target_compile_definitions(standin_cudart11.0 PRIVATE VERSION=11)

# The auditor runs before a sanitizer has started.
add_library(ocelot-static SHARED audit.c static.c)
target_include_directories(ocelot-static PRIVATE ..)
add_dependencies(standins ocelot-static)
target_compile_options(ocelot-static PRIVATE -fno-sanitize=all)
target_link_options(ocelot-static PRIVATE -fno-sanitize=all)
set_target_properties(ocelot-static PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
install(TARGETS ocelot-static DESTINATION ${folder})

# The first two are for linkers, the others for `ocelot run`.
foreach(name libcuda.so libcudart.so libocelot.so ocelot-libocelot.so)
  ocelot_add_link(${name} ../libocelot.so)
endforeach()

# For a run path in which the runtime must come before the program's own folders. See lib/link/folders.c.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}/runtime)
foreach(file libocelot.so.0 libocelot-tune.so.0)
  file(CREATE_LINK ../../${file} ${PROJECT_BINARY_DIR}/${folder}/runtime/${file} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/${folder}/runtime/${file} DESTINATION ${folder}/runtime)
endforeach()
