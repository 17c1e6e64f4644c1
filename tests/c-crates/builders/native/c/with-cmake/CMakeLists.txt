cmake_minimum_required(VERSION 3.20)
project(WithCMake C)

include(CheckCSourceRuns)
check_c_source_runs([[
  #include <stdio.h>
  int main(int argc, char **argv) {
    char text[8];
    return snprintf(text, sizeof text, "%d", argc) != 1;
  }
]] PROGRAMS_RUN)
if(NOT PROGRAMS_RUN)
  message(FATAL_ERROR "the compiler's programs do not run")
endif()

add_library(with_cmake STATIC put.c)
install(TARGETS with_cmake ARCHIVE DESTINATION lib)
