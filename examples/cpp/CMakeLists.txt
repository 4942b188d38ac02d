cmake_minimum_required(VERSION 3.22)
project(layers LANGUAGES CXX)

if(NOT TARGET figureground::figureground)
  find_package(figureground REQUIRED)
endif()
add_executable(layers layers.cpp)
target_link_libraries(layers PRIVATE figureground::figureground)
