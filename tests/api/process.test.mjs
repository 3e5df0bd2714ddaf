// What shows only in a process of its own: start-up, threads, exit and the size of the heap.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inNewProcess, SPY_ON_HEAP } from '../support/process.mjs';

/** Runs `code` with the module's `malloc` and `free`, which take up the heap without touching, and so using, memory. */
const afterStartUp = (code) => `const { instantiate } = WebAssembly;
  WebAssembly.instantiate = async (...args) => {
    const { exports } = await instantiate(...args);
    const { malloc, free, __wasm_call_ctors } = exports;
    return { exports: { ...exports, __wasm_call_ctors: () => (__wasm_call_ctors(), ${code}) } };
  }`;

test('importing has no side effects, and loading needs no eval', async () => {
  const main = async ({ loadModel }, path) => {
    const startedEarly = 'heap' in globalThis;
    (await loadModel(path)).function('count').call(1);
    return [startedEarly, Object.keys(globalThis).filter((name) => !globalThis.names.includes(name))];
  };
  const before = `${SPY_ON_HEAP}; globalThis.names = [...Object.keys(globalThis), 'names', 'heap']`;
  assert.deepEqual(await inNewProcess(main, { before, flags: ['--disallow-code-generation-from-strings'] }), [
    false,
    [],
  ]);
});

test('threads join a synchronous loop, change no bit, and do not keep Node alive', async () => {
  const main = async ({ loadModel, Tensor }, path) => {
    const matrix = Tensor.of(
      Float32Array.from({ length: 300 * 300 }, (_, index) => Math.sin(index)),
      [300, 300],
    );
    const alone = (await loadModel(path, { threads: 1 })).function('square').call(matrix).data;
    const model = await loadModel(path, { threads: 3 });
    let isSame = true;
    for (const end = Date.now() + 1000; Date.now() < end;) {
      isSame &&= model
        .function('square')
        .call(matrix)
        .data.every((value, index) => value === alone[index]);
    }
    await new Promise((resolve) => setTimeout(resolve, 100));
    return [model.threads, isSame];
  };
  assert.deepEqual(await inNewProcess(main), [3, true]);
});

test("a model's worker keeps Node alive during a call, and only then", async () => {
  const main = async ({ loadModel }, path) => {
    const model = await loadModel(path, { worker: true, threads: 2 });
    return [model.threads, String((await model.function('count').call(1000)).toArray())];
  };
  assert.deepEqual(await inNewProcess(main), [2, '1000']);
});

test('without shared memory, a model runs on one thread', async () => {
  const main = async ({ loadModel }, path) => {
    const model = await loadModel(path, { threads: 4 });
    return [
      model.threads,
      model
        .function('square')
        .call([[3]])
        .toArray(),
    ];
  };
  const before = 'WebAssembly.Memory = class { constructor() { throw new RangeError("no room"); } }';
  assert.deepEqual(await inNewProcess(main, { before }), [1, [[9]]]);
});

test('models that are never closed are freed', async () => {
  const main = async ({ loadModel }, path) => {
    for (let round = 0; round < 400; round++) {
      (await loadModel(path, { threads: 1 })).function('square').call(Array(256).fill(Array(256).fill(0)));
    }
    return globalThis.heap.buffer.byteLength;
  };
  const bytes = await inNewProcess(main, { before: SPY_ON_HEAP });
  assert.ok(bytes < 100e6, `the heap grew to ${bytes} bytes`);
});

test('a heap beyond 2 GB works', async () => {
  const main = async ({ loadModel }, path) => {
    const model = await loadModel(path, { threads: 2 });
    const results = [
      model.function('look_up').call(['two']),
      model.function('echo_string').call(['ভা']),
      model.function('square').call([[3]]),
    ];
    try {
      model.function('pick').call({ values: [1], index: 1 });
    } catch (error) {
      return [globalThis.heap.buffer.byteLength > 2 ** 31, error.code, ...results.map(({ data }) => String(data))];
    }
  };
  const before = `${SPY_ON_HEAP}; ${afterStartUp('malloc(2 ** 31)')}`;
  assert.deepEqual(await inNewProcess(main, { before }), [true, 'execution', '2', 'ভা', '9']);
});

test('a full heap fails only the calls that meet it', async () => {
  const main = async ({ loadModel }, path) => {
    const model = await loadModel(path, { threads: 1 });
    const echo = model.function('echo_string');
    const uses = [
      () => echo.call(['a long string'.repeat(10)]),
      () => model.function('echo_float64'),
      () => model.inspect(),
    ];
    const outcomes = () =>
      uses.map((use) => {
        try {
          return Boolean(use());
        } catch (error) {
          return error.code;
        }
      });
    const { malloc, free } = globalThis.allocator;
    const blocks = [];
    for (let size = 2 ** 28; size >= 8; size /= 2) for (let block; (block = malloc(size));) blocks.push(block);
    const whileFull = outcomes();
    blocks.forEach(free);
    return [whileFull, outcomes()];
  };
  const before = afterStartUp('globalThis.allocator = { malloc, free }');
  assert.deepEqual(await inNewProcess(main, { before }), [Array(3).fill('limit'), Array(3).fill(true)]);
});
