// Builds C++ targets with CMake and Emscripten.
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { cacheRoot, findProgram, projectRoot, run } from './shell.mjs';
import { buildEnvironment } from './toolchain.mjs';

export const buildFolder = join(projectRoot, 'build');
export const sanitizedBuildFolder = join(buildFolder, 'sanitized');

/**
 * @param {string[]} targets CMake targets. With none, it only configures.
 * @param {{quick?: boolean}} [options] `quick` links the modules without optimising them; unset, it stays as it was.
 */
export function buildNative(targets, { quick } = {}) {
  buildIn(buildFolder, quick === undefined ? [] : [`SIGRUN_QUICK_LINK:BOOL=${quick ? 'ON' : 'OFF'}`], targets);
}

/** @param {'core-tests-relaxed' | 'fuzzer'} target */
export function buildSanitized(target) {
  const settings = ['SIGRUN_SANITIZE:BOOL=ON', ...(target === 'fuzzer' ? ['SIGRUN_FUZZ:BOOL=ON'] : [])];
  buildIn(sanitizedBuildFolder, settings, [target]);
}

/**
 * @param {string} folder
 * @param {string[]} choices Lines that the folder's CMake cache must have.
 * @param {string[]} targets
 */
function buildIn(folder, choices, targets) {
  const env = { ...buildEnvironment(), CCACHE_BASEDIR: projectRoot, CCACHE_COMPILERTYPE: 'clang' };
  const isConfigured =
    existsSync(join(folder, 'build.ninja')) &&
    choices.every((line) => readFileSync(join(folder, 'CMakeCache.txt'), 'utf8').includes(line));

  if (!isConfigured) {
    const settings = [...choices, `SIGRUN_SOURCE_CACHE=${join(cacheRoot, 'sources')}`];
    if (findProgram('ccache')) settings.push('CMAKE_C_COMPILER_LAUNCHER=ccache', 'CMAKE_CXX_COMPILER_LAUNCHER=ccache');
    run('emcmake', ['cmake', '-B', folder, '-G', 'Ninja', ...settings.map((setting) => `-D${setting}`)], { env });
  }
  const jobs = process.env.CMAKE_BUILD_PARALLEL_LEVEL ?? String(availableParallelism());
  if (targets.length) run('ninja', ['-C', folder, '--quiet', '-k', '0', '-j', jobs, ...targets], { env });
}
