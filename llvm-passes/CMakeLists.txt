cmake_minimum_required(VERSION 3.21)
project(StockadePasses LANGUAGES C CXX)

set(LLVM_CONFIG llvm-config-22 CACHE STRING "The llvm-config of the LLVM that rustc and clang use")
set(ABI_DIR "" CACHE PATH "Where abi/src/bin/generate.rs has written abi/Abi.h")
foreach(part includedir libdir bindir)
  execute_process(COMMAND ${LLVM_CONFIG} --${part} OUTPUT_VARIABLE llvm_${part}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

cmake_path(SET svf_patches NORMALIZE ${PROJECT_SOURCE_DIR}/../svf-patches)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/llvm-passes/test/")

# Generated when configuring, because clang-tidy's tree is never built.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/..)
file(GLOB libc_table CONFIGURE_DEPENDS ${root}/abi/libc/*.txt ${root}/tools/xpy/libc/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${libc_table})
execute_process(
  COMMAND ${Python3_EXECUTABLE} -B -m xpy.libc.cxx ${PROJECT_BINARY_DIR}/generated/LibcTable.inc
  WORKING_DIRECTORY ${root}/tools COMMAND_ERROR_IS_FATAL ANY)
set_source_files_properties(libc/Table.cpp
  PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)

# The plugin carries the fallback runtime as bitcode.
add_library(fallback OBJECT c/fallback/runtime.c)
set_target_properties(fallback PROPERTIES C_STANDARD 23 POSITION_INDEPENDENT_CODE ON)
target_include_directories(fallback SYSTEM PRIVATE ${ABI_DIR})
target_compile_options(fallback PRIVATE -emit-llvm -O2 -g0 -fno-asynchronous-unwind-tables
                       -fno-stack-protector -Wall -Wextra)
set(fallback_bitcode ${PROJECT_BINARY_DIR}/fallback.bc)
add_custom_command(OUTPUT ${fallback_bitcode}
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:fallback> ${fallback_bitcode}
  DEPENDS fallback $<TARGET_OBJECTS:fallback>)
set_source_files_properties(c/Fallback.cpp PROPERTIES
  COMPILE_DEFINITIONS FALLBACK_BITCODE="${fallback_bitcode}" OBJECT_DEPENDS ${fallback_bitcode})

add_library(passes MODULE ${sources})
set_target_properties(passes PROPERTIES PREFIX "" VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(passes PRIVATE ${PROJECT_SOURCE_DIR} ${svf_patches})
target_include_directories(passes SYSTEM PRIVATE ${llvm_includedir} ${ABI_DIR})
target_compile_options(passes PRIVATE -O2 -fno-exceptions -fno-rtti -Wall -Wextra)
target_precompile_headers(passes PRIVATE
  <llvm/ADT/DenseMap.h> <llvm/ADT/STLExtras.h> <llvm/ADT/SetVector.h> <llvm/ADT/StringMap.h>
  <llvm/Analysis/ValueTracking.h> <llvm/IR/DebugInfoMetadata.h> <llvm/IR/Dominators.h>
  <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h>
  <llvm/IR/PassManager.h> <llvm/Transforms/Utils/BasicBlockUtils.h>
  <llvm/Transforms/Utils/Cloning.h>)
target_link_directories(passes PRIVATE ${llvm_libdir})
target_link_libraries(passes PRIVATE LLVM)
target_link_options(passes PRIVATE LINKER:--no-undefined)

add_custom_target(check
  COMMAND ${llvm_bindir}/lit --succinct --verbose ${PROJECT_SOURCE_DIR}/test
          --param plugin=$<TARGET_FILE:passes> --param llvm_bin=${llvm_bindir}
          --param abi=${ABI_DIR} --param output=${PROJECT_BINARY_DIR}/test
  DEPENDS passes
  USES_TERMINAL)
