// Where contestants run: Chromium's pages or Node's processes, behind one interface.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { relative } from 'node:path';
import { chromium } from 'playwright-core';
import { findProgram, projectRoot, stop } from '../../scripts/lib/shell.mjs';

/**
 * @typedef {typeof import('./contestant.mjs')} Contestant
 *
 * @typedef {object} Lane A fresh page or process that has imported contestant.mjs.
 * @property {<Name extends keyof Contestant>(name: Name, request: Parameters<Contestant[Name]>[0]) =>
 *   Promise<Awaited<ReturnType<Contestant[Name]>>>} ask
 * @property {() => Promise<number[]>} processIds Its own is among them.
 * @property {() => Promise<unknown>} close
 *
 * @typedef {object} Host
 * @property {string} name
 * @property {(path: string) => string} address How a lane names a file of the project.
 * @property {() => Promise<Lane>} open
 * @property {() => Promise<unknown>} close
 */

/** Has V8 join pairs of 128-bit operations into 256-bit ones. */
export const WIDE_FLAG = '--js-flags=--wasm-revectorize';

/**
 * @param {string} origin
 * @param {string[]} flags
 * @returns {Promise<Host>}
 */
export async function chromiumHost(origin, flags) {
  const executablePath = findProgram('chromium') ?? stop('The benchmark needs chromium on PATH.');
  const browser = await chromium.launch({ executablePath, args: flags });
  const devtools = await browser.newBrowserCDPSession();
  return {
    name: `Chromium ${browser.version()}`,
    address: (path) => `${origin}/${relative(projectRoot, path)}`,
    close: () => browser.close(),
    async open() {
      // A context has its own renderer process and caches.
      const context = await browser.newContext();
      const page = await context.newPage();
      await page.goto(origin);
      const contestant = await page.evaluateHandle((url) => import(url), '/bench/lib/contestant.mjs');
      return {
        ask: (name, request) =>
          contestant.evaluate((module, call) => module[call.name](call.request), { name, request }),
        close: () => context.close(),
        async processIds() {
          const { processInfo } = await devtools.send('SystemInfo.getProcessInfo');
          return processInfo.filter(({ type }) => type === 'renderer').map(({ id }) => id);
        },
      };
    },
  };
}

/** @returns {Host} */
export function nodeHost() {
  return {
    name: `Node ${process.versions.node}`,
    address: (path) => path,
    close: async () => {},
    async open() {
      const child = fork(new URL('node-lane.mjs', import.meta.url), { serialization: 'advanced' });
      const exited = once(child, 'exit').then(([code]) => [{ error: `Its process ended with status ${code}.` }]);
      return {
        async ask(name, request) {
          child.send({ name, request });
          const [{ result, error }] = await Promise.race([once(child, 'message'), exited]);
          if (error) throw new Error(error);
          return result;
        },
        close() {
          child.kill();
          return exited;
        },
        processIds: async () => [Number(child.pid)],
      };
    },
  };
}
