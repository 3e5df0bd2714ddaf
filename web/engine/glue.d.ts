// Emscripten's JavaScript, which scripts/build.mjs takes from the linked modules. Both instruction sets share it.
declare module 'glue:single' {
  const createModule: import('./bindings.js').ModuleFactory;
  export default createModule;
}

declare module 'glue:threads' {
  const createModule: import('./bindings.js').ModuleFactory;
  export default createModule;
}
