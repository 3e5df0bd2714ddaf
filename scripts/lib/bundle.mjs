// Puts the scripts and the WebAssembly modules of the package into dist/.
import { build } from 'esbuild';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildFolder } from './native.mjs';
import { projectRoot, stop } from './shell.mjs';

const distFolder = join(projectRoot, 'dist');

/**
 * @param {string} name A module, such as `simd-threads`.
 * @param {string} extension
 */
const linkedFile = (name, extension) => join(buildFolder, 'bindings', `sigrun-${name}.${extension}`);

/**
 * Replaces a file in one step, and only if it differs, so that programs that are running from dist/ are not disturbed.
 * @param {string} path
 * @param {Uint8Array} contents
 */
function update(path, contents) {
  if (existsSync(path) && readFileSync(path).equals(contents)) return;
  writeFileSync(`${path}.new`, contents);
  renameSync(`${path}.new`, path);
}

/**
 * The JavaScript that Emscripten wrote for these modules, which must be the same but for the name of the wasm file.
 * @param {string[]} modules
 */
function sharedGlue(modules) {
  const texts = modules.map((name) => readFileSync(linkedFile(name, 'cjs'), 'utf8').replaceAll(`sigrun-${name}`, ''));
  const withoutComments = texts.map((text) => text.replace(/^\/\/.*$/gm, ''));
  if (new Set(withoutComments).size > 1) stop(`The modules ${modules.join(' and ')} need different JavaScript.`);
  if (!texts.length) return 'export default () => Promise.reject(new Error("this build left it out"));';
  // Turns the CommonJS footer into an export, since bundlers take any mention of `define` or `module` for a request.
  const footer = /if \(typeof exports === 'object'[^]*?define\(\[\], \(\) => Module\);/;
  if (!footer.test(texts[0])) stop("Emscripten's JavaScript does not end as expected.");
  return texts[0].replace(footer, 'export default Module;');
}

/**
 * @param {string[]} modules
 * @returns {import('esbuild').Plugin} Resolves the imports of web/engine/glue.d.ts.
 */
function gluePlugin(modules) {
  /** @type {Record<string, string>} */
  const glue = {
    'glue:single': sharedGlue(modules.filter((name) => !name.endsWith('-threads'))),
    'glue:threads': sharedGlue(modules.filter((name) => name.endsWith('-threads'))),
  };
  return {
    name: 'glue',
    setup(builder) {
      builder.onResolve({ filter: /^glue:/ }, ({ path }) => ({ path, namespace: 'emscripten' }));
      builder.onLoad({ filter: /./, namespace: 'emscripten' }, ({ path }) => ({ contents: glue[path] }));
    },
  };
}

/**
 * Each output stands alone, so that a page needs no second round of requests and a bundler can copy the workers' scripts.
 * @param {string[]} modules The linked modules to take.
 */
export async function bundle(modules) {
  const plugins = [gluePlugin(modules)];
  /**
   * @param {'browser' | 'node'} platform
   * @param {Record<string, string>} entryPoints
   * @param {import('esbuild').BuildOptions} [options]
   */
  const buildFor = (platform, entryPoints, options) =>
    build({
      absWorkingDir: projectRoot,
      entryPoints,
      outdir: distFolder,
      bundle: true,
      format: 'esm',
      platform,
      target: 'es2022',
      alias: { '#platform': `./web/platform/${platform}.ts` },
      external: ['./unpack.js'],
      plugins,
      minifyWhitespace: platform === 'browser',
      minifySyntax: true,
      write: false,
      ...options,
    });

  const results = await Promise.all([
    buildFor('browser', {
      browser: 'web/index.ts',
      worker: 'web/worker/worker.ts',
      thread: 'web/worker/thread.ts',
    }),
    // With its comments, which tell users' bundlers to ignore an import() of zip.js.
    buildFor('browser', { unpack: 'web/files/unpack.ts' }, { minifyWhitespace: false, minifyIdentifiers: true }),
    buildFor('node', {
      node: 'web/index.ts',
      'node-worker': 'web/worker/worker.ts',
      'node-thread': 'web/worker/thread.ts',
    }),
  ]);
  mkdirSync(distFolder, { recursive: true });
  for (const { path, contents } of results.flatMap(({ outputFiles }) => outputFiles ?? [])) update(path, contents);
  // A module of an earlier build would not match these scripts.
  for (const file of readdirSync(distFolder)) {
    if (file.endsWith('.wasm') && !modules.some((name) => file === `sigrun-${name}.wasm`))
      rmSync(join(distFolder, file));
  }
  for (const name of modules) update(join(distFolder, `sigrun-${name}.wasm`), readFileSync(linkedFile(name, 'wasm')));
}
