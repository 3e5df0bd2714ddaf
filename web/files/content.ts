// Telling containers from their first bytes. The core tells the formats of models.

const TAR_MAGIC_OFFSET = 257;
export const ARCHIVE_SNIFF_BYTES = 512;

function hasMagic(bytes: Uint8Array, magic: string, offset = 0): boolean {
  return String.fromCharCode(...bytes.subarray(offset, offset + magic.length)) === magic;
}

export function isZip(head: Uint8Array): boolean {
  return hasMagic(head, 'PK\x03\x04') || hasMagic(head, 'PK\x05\x06');
}

export function isGzip(head: Uint8Array): boolean {
  return hasMagic(head, '\x1f\x8b\x08');
}

export function isTar(head: Uint8Array): boolean {
  return ['ustar\x0000', 'ustar  \0'].some((magic) => hasMagic(head, magic, TAR_MAGIC_OFFSET));
}

export function isArchive(head: Uint8Array): boolean {
  return isZip(head) || isGzip(head) || isTar(head);
}

export function isHtml(bytes: Uint8Array): boolean {
  return /^\s*<(!doctype html|!--|html|head|body|meta|script|title)/i.test(
    new TextDecoder().decode(bytes.subarray(0, 256)),
  );
}
