import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from '@zip.js/zip.js';
import { packTar } from 'modern-tar';

export async function zipOf(files, options = {}) {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false, ...options });
  for (const [path, contents] of Object.entries(files))
    await writer.add(path, new Uint8ArrayReader(new Uint8Array(contents)));
  return writer.close();
}

/** `links` are headers of entries without contents. */
export function tarOf(files, links = []) {
  const entries = Object.entries(files).map(([name, body]) => ({ header: { name, size: body.length }, body }));
  return packTar([...entries, ...links.map((header) => ({ header: { size: 0, ...header } }))]);
}
