// Linked into Emscripten's JavaScript, so that web/platform decides how a thread's worker starts. Without a worker,
// pthread_create() fails and the model runs on one thread.
/* global Module, PThread */
PThread.getNewWorker = () => {
  const worker = Module.startThread();
  if (worker) PThread.loadWasmModuleToWorker(worker);
  return worker;
};
