# What `cmake --install` gives C++ programs: find_package(figureground), then link to
# figureground::figureground.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/figureground)
set_target_properties(${core} PROPERTIES EXPORT_NAME figureground)
install(TARGETS ${core} EXPORT figureground-targets COMPONENT cpp)
install(EXPORT figureground-targets NAMESPACE figureground:: DESTINATION ${package_folder} COMPONENT cpp)
install(DIRECTORY cpp/include/figureground TYPE INCLUDE COMPONENT cpp)
write_basic_package_version_file(figureground-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cpp/cmake/figureground-config.cmake ${PROJECT_BINARY_DIR}/figureground-config-version.cmake
        DESTINATION ${package_folder} COMPONENT cpp)
