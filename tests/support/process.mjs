// Running a test's code in a process of its own.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { modelPath, projectRoot } from './fixtures.mjs';

/** Runs `main(sigrun, workbenchPath)` in a new Node, which must exit by itself and warn of nothing. Gives its result. */
export async function inNewProcess(main, { before = '', flags = [] } = {}) {
  const path = JSON.stringify(modelPath('workbench'));
  const script = `${before}; console.log(JSON.stringify(await (${main})(await import('sigrun'), ${path})));`;
  const args = [...flags, '--input-type=module', '-e', script];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { cwd: projectRoot, timeout: 120_000 });
  assert.equal(stderr, '');
  return JSON.parse(stdout);
}

/** Keeps the memory that the module gets as `globalThis.heap`. */
export const SPY_ON_HEAP = `WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
  construct: (Memory, args) => (globalThis.heap = new Memory(...args)) })`;
