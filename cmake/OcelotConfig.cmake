# find_package(Ocelot) defines the targets Ocelot::runtime, Ocelot::tune and Ocelot::ptx2obj, and this function:
#
#     ocelot_add_kernels(TARGET FILE... [TARGETS NAME...] [OPTIONS FLAG...] [CUDA_OPTIONS FLAG...])
#
# It compiles each .ptx or .cu FILE into TARGET, which can then include NAME.h to launch the kernels of NAME.cu.
# OPTIONS go to ptx2obj. CUDA_OPTIONS go to the compiler that makes the PTX, OCELOT_CUDA_COMPILER: nvcc, or else clang.
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

get_filename_component(_ocelot_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET Ocelot::runtime)
  add_library(Ocelot::runtime SHARED IMPORTED)
  set_target_properties(Ocelot::runtime PROPERTIES
    IMPORTED_LOCATION "${_ocelot_prefix}/lib/libocelot.so"
    IMPORTED_SONAME libocelot.so.0
    INTERFACE_INCLUDE_DIRECTORIES "${_ocelot_prefix}/include"
    INTERFACE_LINK_LIBRARIES m)
  add_library(Ocelot::tune SHARED IMPORTED)
  set_target_properties(Ocelot::tune PROPERTIES
    IMPORTED_LOCATION "${_ocelot_prefix}/lib/libocelot-tune.so"
    IMPORTED_SONAME libocelot-tune.so.0
    INTERFACE_LINK_LIBRARIES Ocelot::runtime)
  add_executable(Ocelot::ptx2obj IMPORTED)
  set_target_properties(Ocelot::ptx2obj PROPERTIES IMPORTED_LOCATION "${_ocelot_prefix}/bin/ptx2obj")
endif()
unset(_ocelot_prefix)

function(_ocelot_make_ptx source ptx)
  find_program(OCELOT_CUDA_COMPILER NAMES nvcc clang-22 clang HINTS "@LLVM_BINDIR@" DOC "Makes PTX for Ocelot" REQUIRED)
  if(OCELOT_CUDA_COMPILER MATCHES "nvcc$")
    set(flags -ptx)
  else()
    get_target_property(include Ocelot::runtime INTERFACE_INCLUDE_DIRECTORIES)
    set(flags -x cuda -S -O2 --cuda-device-only --cuda-gpu-arch=sm_75 --cuda-feature=+ptx80 -nocudainc -nocudalib
              -Wno-unknown-cuda-version -include "${include}/ocelot/clang_cuda.h")
  endif()
  add_custom_command(OUTPUT "${ptx}" DEPENDS "${source}" DEPFILE "${ptx}.d" VERBATIM
    COMMAND "${OCELOT_CUDA_COMPILER}" ${flags} ${ARGN} -MD -MF "${ptx}.d" "${source}" -o "${ptx}")
endfunction()

function(ocelot_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "TARGETS;OPTIONS;CUDA_OPTIONS")
  if(arg_TARGETS)
    list(JOIN arg_TARGETS "," names)
    list(APPEND arg_OPTIONS "--targets=${names}")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels")
  file(MAKE_DIRECTORY "${folder}")

  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(name "${source}" NAME_WLE)
    set(stem "${folder}/${name}")
    if(source MATCHES "\\.cu$")
      _ocelot_make_ptx("${source}" "${stem}.ptx" ${arg_CUDA_OPTIONS})
      set(source "${stem}.ptx")
    elseif(NOT source MATCHES "\\.ptx$")
      message(FATAL_ERROR "ocelot_add_kernels: ${source} is neither a .cu nor a .ptx file")
    endif()
    add_custom_command(OUTPUT "${stem}.o" "${stem}.h" DEPENDS "${source}" Ocelot::ptx2obj VERBATIM
      COMMAND Ocelot::ptx2obj ${arg_OPTIONS} "${source}" -o "${stem}.o" --header "${stem}.h")
    # A library that holds nothing else has no other way to tell its link language.
    if(CMAKE_C_COMPILER_LOADED)
      set_source_files_properties("${stem}.o" PROPERTIES EXTERNAL_OBJECT ON LANGUAGE C)
    endif()
    target_sources(${target} PRIVATE "${stem}.o" "${stem}.h")
  endforeach()

  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  # As properties, since target_link_libraries() would fix which of its signatures the project may use.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Ocelot::runtime)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Ocelot::runtime)
endfunction()

cmake_policy(POP)
