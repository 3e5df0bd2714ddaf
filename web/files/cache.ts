// Keeps downloads in Cache Storage.

const VALIDATORS = ['etag', 'last-modified'];

export interface Download {
  readonly status: number;
  readonly headers: Headers;
  readonly bytes: Uint8Array<ArrayBuffer>;
}

export type Request = (init?: RequestInit) => Promise<Response>;
export type Read = (response: Response) => Promise<Download>;

/** Undefined where there is no storage: in Node, on insecure pages, in some private windows. */
export async function openCache(name: string): Promise<Cache | undefined> {
  return typeof caches === 'undefined' ? undefined : caches.open(name).catch(() => undefined);
}

/** Towards another origin these headers would need a preflight, so there the browser's own cache revalidates. */
function revalidation(url: URL, kept: Response | undefined): RequestInit {
  const etag = kept?.ok && url.origin === globalThis.origin && kept.headers.get('etag');
  return etag ? { headers: { 'If-None-Match': etag } } : { cache: 'no-cache' };
}

function isUnchanged(kept: Response, fresh: Response): boolean {
  if (fresh.status === 304) return true;
  const isSame = (header: string): boolean => fresh.headers.get(header) === kept.headers.get(header);
  const hasValidator = VALIDATORS.some((header) => fresh.headers.has(header));
  return fresh.status === kept.status && hasValidator && [...VALIDATORS, 'content-length'].every(isSame);
}

/** Uses the kept copy if the server confirms it or cannot be reached; else downloads the file and keeps that. */
export async function downloadThrough(cache: Cache, url: URL, request: Request, read: Read): Promise<Download> {
  const kept = await cache.match(url).catch(() => undefined);
  let fresh: Response;
  try {
    fresh = await request(revalidation(url, kept));
  } catch (error) {
    if (kept) return read(kept);
    throw error;
  }
  if (kept && (fresh.status >= 500 || isUnchanged(kept, fresh))) {
    fresh.body?.cancel().catch(() => undefined);
    return read(kept);
  }
  const download = await read(fresh);
  const { status, headers, bytes } = download;
  // Absence is kept too, for the optional files of a model that is loaded offline. A full disk does not fail the load.
  if (status === 200 || status === 404 || (status === 403 && !kept)) {
    await cache.put(url, new Response(bytes, { status, headers })).catch(() => undefined);
  }
  return download;
}
