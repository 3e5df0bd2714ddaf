import { readStream } from './stream.js';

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
    if (!response.body) return new Uint8Array();
    const length = Number(response.headers.get('content-length') ?? NaN);
    // The length of an encoded response is not that of the file.
    const download = { loaded: 0, expected: response.headers.has('content-encoding') ? NaN : length };
    this.#running.add(download);
    try {
      return await readStream(response.body, length || 0, (size) => {
        this.#loaded += size - download.loaded;
        download.loaded = size;
        this.#report();
      });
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
