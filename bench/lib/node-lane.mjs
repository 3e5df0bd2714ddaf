// A contestant in a Node process, driven by nodeHost.
import * as contestant from './contestant.mjs';

process.on('message', async (/** @type {{name: keyof typeof contestant, request: never}} */ { name, request }) => {
  try {
    process.send?.({ result: await contestant[name](request) });
  } catch (error) {
    process.send?.({ error: String(error) });
  }
});
