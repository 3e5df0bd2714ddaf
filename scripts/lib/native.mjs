// Builds C++ targets with CMake and Emscripten.
import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { cacheRoot, findProgram, projectRoot, run } from './shell.mjs';
import { buildEnvironment } from './toolchain.mjs';

export const buildFolder = join(projectRoot, 'build');

/**
 * @param {string[]} targets CMake targets. With none, it only configures.
 * @param {{quick?: boolean}} [options] `quick` links the modules without optimising them; unset, it stays as it was.
 */
export function buildNative(targets, { quick } = {}) {
  const env = { ...buildEnvironment(), CCACHE_BASEDIR: projectRoot, CCACHE_COMPILERTYPE: 'clang' };
  const linkSetting = quick === undefined ? [] : [`SIGRUN_QUICK_LINK:BOOL=${quick ? 'ON' : 'OFF'}`];
  const isConfigured =
    existsSync(join(buildFolder, 'build.ninja')) &&
    linkSetting.every((line) => readFileSync(join(buildFolder, 'CMakeCache.txt'), 'utf8').includes(line));

  if (!isConfigured) {
    const settings = [...linkSetting, `SIGRUN_SOURCE_CACHE=${join(cacheRoot, 'sources')}`];
    if (findProgram('ccache')) settings.push('CMAKE_C_COMPILER_LAUNCHER=ccache', 'CMAKE_CXX_COMPILER_LAUNCHER=ccache');
    run('emcmake', ['cmake', '-B', buildFolder, '-G', 'Ninja', ...settings.map((setting) => `-D${setting}`)], { env });
  }
  const jobs = process.env.CMAKE_BUILD_PARALLEL_LEVEL ?? String(availableParallelism());
  if (targets.length) run('ninja', ['-C', buildFolder, '--quiet', '-k', '0', '-j', jobs, ...targets], { env });
}
