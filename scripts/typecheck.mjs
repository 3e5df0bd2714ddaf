// Checks the types of all JavaScript and TypeScript but the tests. It needs no build of the C++.
import { installPeers } from '../bench/lib/setup.mjs';
import { runNpmTool } from './lib/toolchain.mjs';

// bench/runtimes is checked against the declarations of the runtimes that it calls.
installPeers();
// The first project writes the package's declarations, which the others import.
for (const project of ['.', 'scripts', 'tests/types']) runNpmTool('tsc', ['--project', project]);
