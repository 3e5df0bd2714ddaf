import { check } from './check.js';

/** A call never waits for a thread, so only a worker's message shows that the thread's script was found. */
function firstThread() {
  return new Promise((resolve, reject) => {
    globalThis.Worker = class extends Worker {
      constructor(...args) {
        super(...args);
        this.addEventListener('message', ({ data }) => data.cmd === 'loaded' && resolve());
        this.addEventListener('error', () => reject(new Error(`${args[0]} failed`)));
      }
    };
  });
}

function checkInOwnWorker(options) {
  const worker = new Worker(new URL('./own-worker.js', import.meta.url), { type: 'module' });
  worker.postMessage(options);
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(`the page's own worker failed: ${message}`));
  });
}

/** Gives the results, or the error, as JSON. */
export async function checkPage() {
  const options = Object.fromEntries(new URLSearchParams(location.search));
  try {
    const [, page] = await Promise.all([crossOriginIsolated && firstThread(), check('/', options)]);
    return JSON.stringify({ page, ownWorker: await checkInOwnWorker(options) });
  } catch (error) {
    return JSON.stringify({ error: String(error) });
  }
}
