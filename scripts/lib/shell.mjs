// Running programs from the build scripts.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));

/** Toolchains and the sources of dependencies, shared by all checkouts. */
export const cacheRoot = process.env.SIGRUN_CACHE ?? join(homedir(), '.cache', 'sigrun');

/**
 * @param {string} message
 * @returns {never}
 */
export function stop(message) {
  console.error(message);
  process.exit(1);
}

/**
 * @param {string} name
 * @returns {string | undefined} The program's path, if it is on PATH.
 */
export function findProgram(name) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

/**
 * Runs a program in the project's root, and stops this script if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: projectRoot, stdio: 'inherit', ...options });
  if (status !== 0) stop(`${program} ${args.slice(0, 3).join(' ')} failed${error ? `: ${error.message}` : '.'}`);
}
