// Reads what is dropped on the page, folders included.

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<[path: string, file: File][]>}
 */
async function filesIn(entry) {
  if (entry.isFile) {
    const fileEntry = /** @type {FileSystemFileEntry} */ (entry);
    return [[entry.fullPath, await new Promise((resolve, reject) => fileEntry.file(resolve, reject))]];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const files = [];
  // A reader gives a folder's entries in batches, and then an empty one.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files;
    files.push(...(await Promise.all(batch.map(filesIn))).flat());
  }
}

/** @param {(name: string, files: Map<string, File>) => unknown} receive */
export function onDrop(receive) {
  /** @param {DragEvent} event */
  function track(event) {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    document.body.classList.toggle('dragging', event.type === 'dragover');
  }
  addEventListener('dragover', track);
  addEventListener('dragleave', track);
  addEventListener('drop', async (event) => {
    track(event);
    const entries = [...(event.dataTransfer?.items ?? [])].flatMap((item) => item.webkitGetAsEntry() ?? []);
    if (entries.length) receive(entries[0].name, new Map((await Promise.all(entries.map(filesIn))).flat()));
  });
}
