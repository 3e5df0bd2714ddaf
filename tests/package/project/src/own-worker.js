import { check } from './check.js';

onmessage = async ({ data: options }) => postMessage(await check('/', options).catch(String));
