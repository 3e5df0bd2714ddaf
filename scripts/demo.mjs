// Serves the examples that run in a browser: node scripts/demo.mjs [--port N]
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ISOLATED, readFolder, serveFiles } from './lib/server.mjs';
import { projectRoot, stop } from './lib/shell.mjs';

const FOLDERS = ['dist', 'examples', 'node_modules/@mediapipe/selfie_segmentation'];

const { values } = parseArgs({ options: { port: { type: 'string', default: '8000' } } });
const files = Object.assign({}, ...FOLDERS.map((folder) => readFolder(join(projectRoot, folder), `${folder}/`)));
const { url } = await serveFiles(files, {
  port: Number(values.port),
  headers: ISOLATED,
  intercept(request, response) {
    if (request.url === '/') response.writeHead(302, { location: '/examples/playground/' }).end();
    return response.headersSent;
  },
}).catch((error) => stop(`${error.message}\nFor another port: npm run demo -- --port 8001`));

console.log(`Playground          ${url}/examples/playground/`);
console.log(`Background removal  ${url}/examples/background-removal/`);
