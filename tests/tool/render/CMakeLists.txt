warpmem_test(render_test SOURCES text_test.cpp LINK warpmem_render)
