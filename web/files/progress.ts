export interface Progress {
  /** Bytes so far. */
  readonly loaded: number;
  /**
   * The size of the files requested so far, which grows as the model names more. Undefined while a server has not told
   * the size of one. In the last report it equals `loaded`.
   */
  readonly total: number | undefined;
}

/** Sums up the files of one load for `onProgress`. */
export class ProgressMeter {
  readonly #onProgress: ((progress: Progress) => void) | undefined;
  readonly #running = new Set<{ loaded: number; expected: number }>();
  #loaded = 0;
  #isStopped = false;

  constructor(onProgress?: (progress: Progress) => void) {
    this.#onProgress = onProgress;
  }

  addFinished(size: number): void {
    this.#loaded += size;
    this.#report();
  }

  /** Reads the body of a response, and reports it chunk by chunk. */
  async read(response: Response): Promise<Uint8Array<ArrayBuffer>> {
    if (!this.#onProgress || !response.body) return new Uint8Array(await response.arrayBuffer());
    // The length of an encoded response is not that of the file.
    const length = response.headers.has('content-encoding') ? null : response.headers.get('content-length');
    const download = { loaded: 0, expected: Number(length ?? NaN) };
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, output) => {
        download.loaded += chunk.length;
        this.addFinished(chunk.length);
        output.enqueue(chunk);
      },
    });
    this.#running.add(download);
    try {
      return new Uint8Array(await new Response(response.body.pipeThrough(counter)).arrayBuffer());
    } finally {
      this.#running.delete(download);
    }
  }

  /** Makes the last report. */
  finish(): void {
    this.#running.clear();
    this.#report();
    this.stop();
  }

  stop(): void {
    this.#isStopped = true;
  }

  #report(): void {
    if (this.#isStopped) return;
    let total = this.#loaded;
    // Another origin can hide its encoding, which shows when more bytes come than it announced.
    for (const { loaded, expected } of this.#running) total += loaded <= expected ? expected - loaded : NaN;
    this.#onProgress?.({ loaded: this.#loaded, total: Number.isNaN(total) ? undefined : total });
  }
}
