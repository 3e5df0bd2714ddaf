// Stopping a call in a worker, which is too busy to read messages.

/** How often a worker may spend a millisecond on asking whether a blob URL is still there. */
const POLL_INTERVAL_MS = 50;

/**
 * What the worker watches: a flag in shared memory. Pages that are not cross-origin isolated have none, and revoke the
 * blob URL `live` instead, which a worker can test synchronously. `control` is never revoked, so that a content security
 * policy that forbids the test is not taken for a cancellation.
 */
export type CancelToken = Int32Array | { readonly live: string; readonly control: string };

function createBlobUrl(): string {
  return URL.createObjectURL(new Blob());
}

/** The side of the thread that makes the calls. */
export class CancelSwitch {
  #token?: CancelToken;

  /** Gives the token for the next call. */
  arm(): CancelToken {
    this.#token ??=
      typeof SharedArrayBuffer === 'undefined'
        ? { live: createBlobUrl(), control: createBlobUrl() }
        : new Int32Array(new SharedArrayBuffer(4));
    return this.#token;
  }

  cancel(): void {
    const token = this.#token;
    if (!token) return;
    if ('live' in token) {
      URL.revokeObjectURL(token.live);
      this.#token = { ...token, live: createBlobUrl() };
    } else {
      Atomics.store(token, 0, 1);
      this.#token = undefined;
    }
  }

  close(): void {
    if (this.#token && 'live' in this.#token) Object.values(this.#token).forEach((url) => URL.revokeObjectURL(url));
  }
}

function isReachable(url: string): boolean {
  try {
    const request = new XMLHttpRequest();
    request.open('GET', url, false);
    request.send();
    return true;
  } catch {
    return false;
  }
}

/** The worker's side: gives a quick test of whether the call that starts now has been cancelled. */
export function watch(token: CancelToken): () => boolean {
  if (!('live' in token)) return () => Atomics.load(token, 0) !== 0;
  let nextPoll = performance.now() + POLL_INTERVAL_MS;
  // The core may put a failure off until the op's turn, and then asks again.
  let isCancelled = false;
  return () => {
    if (performance.now() < nextPoll) return isCancelled;
    const isLive = isReachable(token.live);
    nextPoll = isLive ? performance.now() + POLL_INTERVAL_MS : Infinity;
    return (isCancelled = !isLive && isReachable(token.control));
  };
}
