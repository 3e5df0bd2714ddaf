// Web servers on this machine, each for one test.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { serveFiles } from '../../scripts/lib/server.mjs';

/** The headers with which a CDN serves files. */
export const CDN = { 'access-control-allow-origin': '*', 'cross-origin-resource-policy': 'cross-origin' };

export async function serve(context, files, options) {
  const server = await serveFiles(files, options);
  context.after(server.stop);
  return server;
}

/** Starts a Node script that serves on the loopback address, and gives the origin that it prints, and `stop`. */
export async function startServerScript(args, options) {
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'], ...options });
  let printed = '';
  const url = await new Promise((resolve) => {
    child.on('close', () => resolve(undefined));
    child.stdout.on('data', (chunk) => {
      printed += stripVTControlCharacters(String(chunk));
      const match = /http:\/\/127\.0\.0\.1:\d+(?=\D)/.exec(printed);
      if (match) resolve(match[0]);
    });
  });
  assert.ok(url, `${args.join(' ')} ended, and printed: ${printed}`);
  return { url, stop: () => void child.kill() };
}
