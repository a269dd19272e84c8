# Defines the target `llvm` (the C API), LLVM_BINDIR, and ocelot_embed_bitcode().
find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config REQUIRED)
foreach(query version bindir libdir includedir)
  string(TOUPPER ${query} name)
  execute_process(COMMAND ${LLVM_CONFIG} --${query} OUTPUT_VARIABLE LLVM_${name}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
if(NOT LLVM_VERSION MATCHES "^22\\.")
  message(FATAL_ERROR "Ocelot needs LLVM 22, but ${LLVM_CONFIG} is version ${LLVM_VERSION}")
endif()

foreach(tool clang ld.lld llc llvm-link llvm-objcopy)
  if(NOT EXISTS ${LLVM_BINDIR}/${tool})
    message(FATAL_ERROR "Ocelot needs LLVM's ${tool}, which is not in ${LLVM_BINDIR}")
  endif()
endforeach()

find_library(LLVM_LIBRARY NAMES LLVM-22 LLVM HINTS ${LLVM_LIBDIR} REQUIRED)
file(REAL_PATH ${LLVM_LIBRARY} llvm_library_file)
add_library(llvm INTERFACE)
target_include_directories(llvm SYSTEM INTERFACE ${LLVM_INCLUDEDIR})
target_link_libraries(llvm INTERFACE ${llvm_library_file})

# Compiles C files to one bitcode module, which `target` sees as `const char NAME[], NAME_end[]`.
function(ocelot_embed_bitcode target name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;FLAGS")
  set(parts)
  foreach(source ${arg_SOURCES})
    get_filename_component(stem ${source} NAME_WE)
    get_filename_component(source ${source} ABSOLUTE)
    set(part ${CMAKE_CURRENT_BINARY_DIR}/${name}-${stem}.bc)
    add_custom_command(OUTPUT ${part} DEPENDS ${source} DEPFILE ${part}.d VERBATIM
      COMMAND ${LLVM_BINDIR}/clang -c -emit-llvm -O2 -fPIC -ffreestanding -fno-strict-aliasing -ffp-contract=off
              -fno-vectorize -fno-slp-vectorize -Wall -Wextra -Werror -I${PROJECT_SOURCE_DIR}/include
              -I${PROJECT_SOURCE_DIR}/lib ${arg_FLAGS} -MD -MF ${part}.d ${source} -o ${part})
    list(APPEND parts ${part})
  endforeach()
  set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/${name}.bc)
  add_custom_command(OUTPUT ${bitcode} DEPENDS ${parts} VERBATIM COMMAND ${LLVM_BINDIR}/llvm-link ${parts} -o ${bitcode})
  set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${name}.s)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embed.s.in ${wrapper} @ONLY)
  set_source_files_properties(${wrapper} PROPERTIES OBJECT_DEPENDS ${bitcode})
  target_sources(${target} PRIVATE ${wrapper})
endfunction()
