cmake_minimum_required(VERSION 3.25)
project(Ocelot VERSION 0.1.0 LANGUAGES C ASM)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Assertions stay on: a compiler that stops is better than one that miscompiles.
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build folder has the layout of an install prefix.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(OCELOT_WERROR "Treat compiler warnings as errors" OFF)
add_compile_options(-Wall -Wextra $<$<BOOL:${OCELOT_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)
# The cache tells one build of the compiler from another by this.
add_link_options(LINKER:--build-id)
include_directories(include lib)

include(cmake/LLVM.cmake)

# So that a missing library stops the build here, and not half way.
foreach(header gelf.h lz4.h xxhash.h zstd.h)
  find_file(HEADER_${header} ${header} REQUIRED)
endforeach()

add_subdirectory(lib/support obj/support)
add_subdirectory(lib/fatbin obj/fatbin)
add_subdirectory(lib/choices obj/choices)
add_subdirectory(lib/jit obj/jit)
add_subdirectory(lib/settings obj/settings)
add_subdirectory(lib/ir obj/ir)
add_subdirectory(lib/frontend obj/frontend)
add_subdirectory(lib/instrument obj/instrument)
add_subdirectory(lib/translate obj/translate)
add_subdirectory(lib/transforms obj/transforms)
add_subdirectory(lib/targets/x86 obj/x86)
add_subdirectory(lib/targets/gpu obj/gpu)
add_subdirectory(lib/targets/nvptx obj/nvptx)
add_subdirectory(lib/targets/amdgpu obj/amdgpu)
add_subdirectory(lib/driver obj/driver)
add_subdirectory(lib/object obj/object)
add_subdirectory(lib/link obj/link)
add_subdirectory(lib/run obj/run)
add_subdirectory(lib/findings obj/findings)
add_subdirectory(lib/tune obj/tune)
add_subdirectory(lib/profile obj/profile)
add_subdirectory(tools obj/tools)
add_subdirectory(rt obj/rt)
add_subdirectory(rt/standins obj/standins)
add_subdirectory(rt/tools obj/rt-tools)
add_subdirectory(test/tools obj/test)

include(cmake/Package.cmake)
