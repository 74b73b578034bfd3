# CPack runs this on what it has staged. The tree stays in one piece, and is linked to from /usr.

set(root ${CPACK_TEMPORARY_DIRECTORY})
foreach(path bin/triode bin/triode-demo share/bash-completion/completions/triode)
  get_filename_component(folder ${root}/usr/${path} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  file(RELATIVE_PATH target ${folder} ${root}${CPACK_PACKAGING_INSTALL_PREFIX}/${path})
  file(CREATE_LINK ${target} ${root}/usr/${path} SYMBOLIC)
endforeach()
