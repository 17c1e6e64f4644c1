cmake_minimum_required(VERSION 3.20)
project(StockadeSolver LANGUAGES CXX)

set(SVF_DIR "" CACHE PATH "The SVF folder of the pysvf wheel")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_SKIP_RPATH ON)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(stockade-solver ${sources})
target_include_directories(stockade-solver PRIVATE ${PROJECT_SOURCE_DIR}/..)
target_include_directories(stockade-solver SYSTEM PRIVATE
  ${SVF_DIR}/Release-build/include ${SVF_DIR}/z3.obj/include)
target_compile_options(stockade-solver PRIVATE -O3 -fno-rtti -Wall -Wextra)
target_link_libraries(stockade-solver PRIVATE ${SVF_DIR}/Release-build/lib/libSvfCore.so.3)
# SVF's own needs are met at run time, by the libraries that launch.sh names.
target_link_options(stockade-solver PRIVATE LINKER:--allow-shlib-undefined)
