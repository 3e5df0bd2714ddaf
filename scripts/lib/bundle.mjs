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
  // npm marks the command as executable only when it links it, which `npx sigrun` in a checkout does once.
  writeFileSync(`${path}.new`, contents, { mode: path.endsWith('cli.js') ? 0o755 : 0o644 });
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
 * Resolves the imports of web/engine/glue.d.ts. A script that is built with `isApart` loads the glue from its own file.
 * @param {Record<string, string>} glue By import.
 * @param {boolean} isApart
 * @returns {import('esbuild').Plugin}
 */
function gluePlugin(glue, isApart) {
  return {
    name: 'glue',
    setup(builder) {
      builder.onResolve({ filter: /^glue:/ }, ({ path }) =>
        isApart ? { path: `./${path.replace(':', '-')}.js`, external: true } : { path, namespace: 'emscripten' },
      );
      builder.onLoad({ filter: /./, namespace: 'emscripten' }, ({ path }) => ({ contents: glue[path] }));
    },
  };
}

/**
 * No output has a static import, so a page needs no second round of requests before it can start the downloads. The
 * workers' scripts have no import at all, so users' bundlers can simply copy them.
 * @param {string[]} modules The linked modules to take.
 */
export async function bundle(modules) {
  const glue = {
    'glue:single': sharedGlue(modules.filter((name) => !name.endsWith('-threads'))),
    'glue:threads': sharedGlue(modules.filter((name) => name.endsWith('-threads'))),
  };
  const [whole, entry] = [false, true].map((isApart) => ({ plugins: [gluePlugin(glue, isApart)] }));
  const [worker, thread] = ['web/worker/worker.ts', 'web/worker/thread.ts'];
  /**
   * @param {'browser' | 'node'} platform
   * @param {Record<string, string>} entryPoints
   * @param {import('esbuild').BuildOptions} options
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
      write: false,
      ...options,
    });

  const results = await Promise.all([
    // Users see the names of this one's classes and functions.
    buildFor('browser', { browser: 'web/index.ts' }, { ...entry, minify: true, keepNames: true }),
    buildFor(
      'browser',
      { worker, thread, 'glue-single': 'glue:single', 'glue-threads': 'glue:threads' },
      { ...whole, minify: true },
    ),
    // With its comments, which tell users' bundlers to ignore an import() of zip.js.
    buildFor('browser', { unpack: 'web/files/unpack.ts' }, { minifyIdentifiers: true, minifySyntax: true }),
    buildFor('node', { node: 'web/index.ts' }, entry),
    buildFor('node', { 'node-worker': worker, 'node-thread': thread }, { ...whole, minify: true }),
    buildFor('node', { cli: 'web/cli/main.ts' }, { external: ['sigrun'] }),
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
