# The four WebAssembly modules: each instruction set, with and without threads.
file(GLOB binding_sources CONFIGURE_DEPENDS *.cc)
add_library(sigrun_bindings OBJECT ${binding_sources})
target_link_libraries(sigrun_bindings PUBLIC sigrun_settings)

function(sigrun_add_module name set)
  add_executable(${name})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME sigrun-${name} SUFFIX .mjs)
  target_link_libraries(${name} PRIVATE sigrun_bindings sigrun_engine sigrun_kernels_${set} embind)
  target_link_options(${name} PRIVATE ${ARGN}
    "$<IF:$<BOOL:${SIGRUN_QUICK_LINK}>,-O0;-g2;-sASSERTIONS=0,-O2>"
    --no-entry -sMODULARIZE -sEXPORT_ES6 -sWASM_BIGINT -sFILESYSTEM=0 -sDYNAMIC_EXECUTION=0 -sEMBIND_AOT
    -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=1MB)
endfunction()

foreach(set IN LISTS SIGRUN_INSTRUCTION_SETS)
  sigrun_add_module(${set} ${set})
  sigrun_add_module(${set}-threads ${set} -pthread -Wno-pthreads-mem-growth)
endforeach()
