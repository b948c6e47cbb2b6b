# Mirrors tool/.
foreach(folder support ptx executor core cudart driver lone cli python fuzz speed matrix model profile hazards rules
               render explain)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
