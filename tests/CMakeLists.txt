# The Catch2 tests, which mirror src/, as one Node program per instruction set.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cc)
add_library(sigrun_test_objects OBJECT EXCLUDE_FROM_ALL ${test_sources})
target_include_directories(sigrun_test_objects PRIVATE .)
target_compile_options(sigrun_test_objects PRIVATE -O1)
target_link_libraries(sigrun_test_objects PUBLIC sigrun_settings catch2 pthreadpool)

set(node_program_options
  -O0 -g2 -pthread -Wno-pthreads-mem-growth -sASSERTIONS=0 -sWASM_BIGINT -sENVIRONMENT=node -sNODERAWFS -sEXIT_RUNTIME
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=2MB)

foreach(set IN LISTS SIGRUN_INSTRUCTION_SETS)
  add_executable(core-tests-${set} EXCLUDE_FROM_ALL)
  set_target_properties(core-tests-${set} PROPERTIES SUFFIX .cjs)
  target_link_libraries(core-tests-${set} PRIVATE sigrun_test_objects sigrun_engine sigrun_kernels_${set})
  target_link_options(core-tests-${set} PRIVATE ${node_program_options})
endforeach()

if(SIGRUN_FUZZ)
  add_subdirectory(fuzz)
endif()
