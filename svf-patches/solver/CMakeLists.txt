cmake_minimum_required(VERSION 3.20)
project(StockadeSolver LANGUAGES CXX)

set(SVF_DIR "" CACHE PATH "The SVF folder of the pysvf wheel")
set(ABI_DIR "" CACHE PATH "Where abi/src/bin/generate.rs has written abi/Abi.h")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_SKIP_RPATH ON)

add_compile_options(-fno-rtti -Wall -Wextra)
include_directories(${PROJECT_SOURCE_DIR}/..)
include_directories(SYSTEM ${ABI_DIR})

add_library(svf INTERFACE)
target_include_directories(svf SYSTEM INTERFACE
  ${SVF_DIR}/Release-build/include ${SVF_DIR}/z3.obj/include)
target_link_libraries(svf INTERFACE ${SVF_DIR}/Release-build/lib/libSvfCore.so.3)
# SVF's own needs are met at run time, by the libraries that launch.sh names.
target_link_options(svf INTERFACE LINKER:--allow-shlib-undefined)

file(GLOB text_sources CONFIGURE_DEPENDS ../flow/*.cpp)
add_library(flow-text STATIC ${text_sources})
target_compile_options(flow-text PRIVATE -O1)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(stockade-solver ${sources})
target_compile_options(stockade-solver PRIVATE -O3)
target_link_libraries(stockade-solver PRIVATE flow-text svf)

file(GLOB oracle_sources CONFIGURE_DEPENDS ../test/oracle/*.cpp)
add_executable(stockade-oracle EXCLUDE_FROM_ALL ${oracle_sources})
target_compile_options(stockade-oracle PRIVATE -O1)
target_link_libraries(stockade-oracle PRIVATE flow-text svf)
