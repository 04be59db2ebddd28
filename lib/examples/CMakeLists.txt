# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(examples C CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(gemmlab REQUIRED)

add_executable(multiply_c multiply.c)
add_executable(multiply_cpp multiply.cpp)
target_link_libraries(multiply_c gemmlab::gemmlab)
target_link_libraries(multiply_cpp gemmlab::gemmlab)
install(TARGETS multiply_c multiply_cpp)
