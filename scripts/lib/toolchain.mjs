// Finds or installs the pinned programs that build and check the project.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { cacheRoot, findProgram, projectRoot, run, stop } from './shell.mjs';

const EMSCRIPTEN_VERSION = '4.0.9';

/**
 * Installs conda-forge packages, once, into a prefix of their own.
 * @param {string[]} packages As `name=version`.
 * @returns {string} The prefix.
 */
export function condaPrefix(packages) {
  const digest = createHash('sha256').update(packages.join(' ')).digest('hex').slice(0, 8);
  const prefix = join(cacheRoot, `${packages[0]?.replace('=', '-')}-${digest}`);
  const stamp = join(prefix, '.complete');
  if (existsSync(stamp)) return prefix;

  const installer =
    ['micromamba', 'mamba', 'conda'].map(findProgram).find(Boolean) ??
    stop(`Installing ${packages.join(', ')} needs micromamba, mamba or conda on PATH. See docs/development.md.`);
  console.error(`Installing ${packages.join(', ')} into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  run(installer, ['create', '--yes', '--quiet', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...packages]);
  writeFileSync(stamp, '');
  return prefix;
}

function hasPinnedEmscripten() {
  return spawnSync('emcc', ['-dumpversion'], { encoding: 'utf8' }).stdout?.startsWith(EMSCRIPTEN_VERSION) ?? false;
}

/** @returns {NodeJS.ProcessEnv} An environment with Emscripten, CMake and Ninja on its PATH. */
export function buildEnvironment() {
  const env = { ...process.env };
  /** @param {string} prefix */
  const addToPath = (prefix) => (env.PATH = join(prefix, 'bin') + delimiter + env.PATH);

  if (!findProgram('cmake') || !findProgram('ninja')) addToPath(condaPrefix(['cmake=3.31', 'ninja=1.12']));
  if (!hasPinnedEmscripten()) {
    addToPath(condaPrefix([`emscripten=${EMSCRIPTEN_VERSION}`]));
    // The Binaryen that conda-forge pairs with this Emscripten lacks options that optimised links pass.
    env.EM_BINARYEN_ROOT = condaPrefix(['binaryen=121']);
  }
  return env;
}

/** @returns {string} A Node that loads the module with relaxed SIMD: this one, or a pinned one. */
export function currentNode() {
  return parseInt(process.versions.node) >= 24 ? process.execPath : join(condaPrefix(['nodejs=26']), 'bin', 'node');
}

export function installNodeModules() {
  if (existsSync(join(projectRoot, 'node_modules', 'typescript'))) return;
  const path = dirname(process.execPath) + delimiter + process.env.PATH;
  run('npm', ['ci', '--include=dev', '--ignore-scripts'], { env: { ...process.env, PATH: path } });
}

/**
 * Runs a program of the project's npm packages, which are installed first if they are missing.
 * @param {string} name
 * @param {string[]} args
 */
export function runNpmTool(name, args) {
  installNodeModules();
  run(process.execPath, [join(projectRoot, 'node_modules', '.bin', name), ...args]);
}
