# What `cmake --install` installs and `cpack` packs.
include(GNUInstallDirs)

install(TARGETS snug)

# kubectl looks for these names to run and to complete `kubectl snug`.
foreach(name kubectl-snug kubectl_complete-snug)
  file(CREATE_LINK snug ${PROJECT_BINARY_DIR}/${name} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/${name} TYPE BIN)
endforeach()

set(data ${CMAKE_INSTALL_DATADIR}/snug)
install(DIRECTORY crds DESTINATION ${data})
install(DIRECTORY charts/snug/ DESTINATION ${data}/chart)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The snug project")
set(CPACK_PACKAGE_DESCRIPTION "Right-sizes Kubernetes pods in place, and replays recorded usage.")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Vertical pod autoscaler for Kubernetes")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
