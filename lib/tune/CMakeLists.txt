add_library(ocelot_tuner STATIC data.c evaluate.c forest.c functions.c options.c parse.c plot.c program.c report.c results.c
            search.c source.c space.c spec.c spec_arguments.c spec_kernel.c study.c times.c trial.c tuner.c values.c
            worker.c)
target_link_libraries(ocelot_tuner PUBLIC ocelot_jit ocelot_choices m)

# These two use the runtime, through its public API.
add_library(ocelot-tune SHARED api.c loaded.c)
add_executable(ocelot-trial serve.c loaded.c)
foreach(target ocelot-tune ocelot-trial)
  target_link_libraries(${target} PRIVATE ocelot_tuner ocelot)
  target_link_options(${target} PRIVATE LINKER:--as-needed,--no-undefined)
endforeach()
set_target_properties(ocelot-tune PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN
                      VERSION ${PROJECT_VERSION} SOVERSION 0)
set_target_properties(ocelot-trial PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/../../lib
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/ocelot)
install(TARGETS ocelot-tune DESTINATION lib)
install(TARGETS ocelot-trial DESTINATION libexec/ocelot)
