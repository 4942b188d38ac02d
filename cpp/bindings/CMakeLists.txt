find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
if(NOT SKBUILD)
  execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
                  OUTPUT_VARIABLE pybind11_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(pybind11 CONFIG REQUIRED)

# Conversions hold no vector code, so all the modules share one compiled copy.
file(GLOB conversions CONFIGURE_DEPENDS *.cpp)
list(FILTER conversions EXCLUDE REGEX "module\\.cpp$")
add_library(conversions OBJECT ${conversions})
target_include_directories(conversions PRIVATE ../include)
target_link_libraries(conversions PRIVATE pybind11::module)

foreach(instruction_set IN LISTS FIGUREGROUND_LEVELS)
  set(module _core_${instruction_set})
  pybind11_add_module(${module} NO_EXTRAS module.cpp $<TARGET_OBJECTS:conversions>)
  target_compile_definitions(${module} PRIVATE FIGUREGROUND_MODULE=${module})
  target_link_libraries(${module} PRIVATE figureground_${instruction_set})
  if(SKBUILD)
    install(TARGETS ${module} LIBRARY DESTINATION figureground COMPONENT python)
  else()  # a developer's build lands beside the Python sources
    set_target_properties(${module} PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/python/figureground)
  endif()
endforeach()
