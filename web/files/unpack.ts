// The libraries that read archives. This file is built on its own, and is loaded only when an archive turns up.
export { Uint8ArrayReader, ZipReader } from '@zip.js/zip.js/lib/zip-core-custom.js';
export { createTarDecoder } from 'modern-tar';
