// Builds the package in dist/.
//   --quick          Links without optimising, and leaves the type declarations out.
//   --modules=a,b    Which WebAssembly modules to build. Default: all; with --quick, the one that Node 20 loads.
import { parseArgs } from 'node:util';
import { buildNative } from './lib/native.mjs';
import { stop } from './lib/shell.mjs';
import { installNodeModules, runNpmTool } from './lib/toolchain.mjs';

const MODULES = ['simd', 'simd-threads', 'relaxed', 'relaxed-threads'];

const { values } = parseArgs({ options: { quick: { type: 'boolean' }, modules: { type: 'string' } } });
const quick = values.quick ?? false;
const modules = values.modules?.split(',') ?? (quick ? ['simd-threads'] : MODULES);
if (!modules.every((name) => MODULES.includes(name))) stop(`The modules are ${MODULES.join(', ')}.`);

installNodeModules();
buildNative(modules, { quick });
// Imported only now, because it needs the npm packages.
const { bundle } = await import('./lib/bundle.mjs');
await bundle(modules);
if (!quick) runNpmTool('tsc', []);
