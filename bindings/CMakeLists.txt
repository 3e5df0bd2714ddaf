# The four WebAssembly modules: each instruction set, with and without threads.
file(GLOB binding_sources CONFIGURE_DEPENDS *.cc)
add_library(sigrun_bindings OBJECT ${binding_sources})
target_link_libraries(sigrun_bindings PUBLIC sigrun_settings)
# These run once per model.
set_property(SOURCE loader.cc values.cc APPEND PROPERTY COMPILE_OPTIONS -Oz)

if(SIGRUN_QUICK_LINK)
  set(link_level -O0 -g2 -sASSERTIONS=0)
else()
  # Functions compress better, and the engine compiles fewer that never run, if those with one caller are not inlined.
  # Sorting by name puts similar ones side by side; the names are stripped afterwards.
  set(link_level -O2 --profiling-funcs
    -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=0,--reorder-functions-by-name)
endif()

# web/platform fetches the modules and starts the workers. So Emscripten's JavaScript is linked without Node's modules
# and as CommonJS, which leaves nothing in it for a user's bundler to resolve.
function(sigrun_add_module name set)
  add_executable(${name})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME sigrun-${name} SUFFIX .cjs)
  target_link_libraries(${name} PRIVATE sigrun_bindings sigrun_engine sigrun_kernels_${set} embind)
  target_link_options(${name} PRIVATE ${ARGN}
    ${link_level}
    -Wno-version-check --no-entry -sMODULARIZE -sENVIRONMENT=web,worker -sWASM_BIGINT -sFILESYSTEM=0 -sDYNAMIC_EXECUTION=0 -sEMBIND_AOT
    -sEXPORTED_RUNTIME_METHODS=wasmMemory,stackSave,stackRestore
    -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB
    # With the stack below the data, an overflow traps and damages nothing.
    -sSTACK_SIZE=1MB -Wl,--stack-first)
  if(NOT SIGRUN_QUICK_LINK)
    add_custom_command(TARGET ${name} POST_BUILD COMMAND "${CMAKE_STRIP}" --strip-all sigrun-${name}.wasm)
  endif()
endfunction()

set(thread_hook "${CMAKE_CURRENT_SOURCE_DIR}/thread_hook.js")
foreach(set IN LISTS SIGRUN_INSTRUCTION_SETS)
  sigrun_add_module(${set} ${set})
  sigrun_add_module(${set}-threads ${set} -pthread -Wno-pthreads-mem-growth -sINCOMING_MODULE_JS_API=instantiateWasm,wasmMemory
    "--post-js=${thread_hook}")
  set_target_properties(${set}-threads PROPERTIES LINK_DEPENDS "${thread_hook}")
endforeach()
