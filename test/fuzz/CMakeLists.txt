# Without libFuzzer each program only runs the files that it is given, which keeps old findings as tests.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)

function(ocelot_add_fuzzer name)
  add_executable(fuzz-${name} ${name}.c main.c)
  target_link_libraries(fuzz-${name} PRIVATE ${ARGN})
  if(OCELOT_FUZZ)
    target_compile_definitions(fuzz-${name} PRIVATE HAS_LIBFUZZER)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

ocelot_add_fuzzer(config ocelot_settings)
ocelot_add_fuzzer(container ocelot_fatbin)
ocelot_add_fuzzer(fatbin ocelot_fatbin)
ocelot_add_fuzzer(object ocelot_run ocelot_object)
ocelot_add_fuzzer(ptx ocelot_driver)
