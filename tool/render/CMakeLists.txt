file(READ page/style.css style)
file(READ page/script.js script)
file(READ page/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT page.inc CONTENT "R\"html(@page@)html\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.html page/script.js page/style.css)

warpmem_module(render SOURCES comparison.cpp hazard_files.cpp hazard_text.cpp json.cpp report.cpp rule_pages.cpp
                               sarif.cpp terminal.cpp traffic_table.cpp words.cpp
               LINK warpmem_rules)
target_link_libraries(warpmem_render PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(warpmem_render PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
