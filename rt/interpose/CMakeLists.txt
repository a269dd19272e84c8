# Libraries with the names of NVIDIA's, which bring in libocelot.so. They have a folder of their own, so that
# installing Ocelot shadows nothing.
set(folder lib/ocelot)

function(ocelot_add_standin name version source)
  set(target standin_${name}${version})
  add_library(${target} SHARED ${source})
  target_link_libraries(${target} PRIVATE ocelot)
  set(file lib${name}.so.${version})
  # Programs ask NVIDIA's runtime for symbols of a version that is named like the file.
  target_link_options(${target} PRIVATE LINKER:--no-as-needed,--default-symver)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX "" BUILD_WITH_INSTALL_RPATH ON
                        INSTALL_RPATH $ORIGIN/.. LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  install(TARGETS ${target} DESTINATION ${folder})

  # The first is for linkers, the second for `ocelot run`.
  set(links ${PROJECT_BINARY_DIR}/${folder}/lib${name}.so ${PROJECT_BINARY_DIR}/${folder}/ocelot-${file})
  set(originals ../libocelot.so ${file})
  foreach(link original IN ZIP_LISTS links originals)
    file(CREATE_LINK ${original} ${link} SYMBOLIC)
  endforeach()
  install(FILES ${links} DESTINATION ${folder})
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
ocelot_add_standin(cuda 1 empty.c)
foreach(version 13)
  ocelot_add_standin(cudart ${version} cudart.c)
  target_include_directories(standin_cudart${version} PRIVATE ..)
  target_compile_definitions(standin_cudart${version} PRIVATE PREFIX=ocelot_cudart${version}_
                             DIFFERENCES="api/cudart/v${version}/differences.def")
endforeach()

# For a run path in which the runtime must come before the program's own folders. See lib/link/link.c.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}/runtime)
foreach(file libocelot.so.0 libocelot-tune.so.0)
  file(CREATE_LINK ../../${file} ${PROJECT_BINARY_DIR}/${folder}/runtime/${file} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/${folder}/runtime/${file} DESTINATION ${folder}/runtime)
endforeach()
