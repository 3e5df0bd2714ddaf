// The script of a worker that runs one of Emscripten's threads.
import { platform } from '#platform';
import createThreaded from 'glue:threads';

platform.actAsWebWorker();
// By this name Emscripten knows to wait for its module and its memory.
Object.assign(globalThis, { name: 'em-pthread' });
void createThreaded();
