// Sends a large file in pieces. The server keeps what it has, so a second try goes on from there.
import { call } from "./api.js";

export const PIECE_BYTES = 8_000_000;

/** Resolves to the stored file. `onProgress` gets a percentage. */
export async function sendInPieces(batch, file, fields, onProgress) {
  // The first piece is empty: it only asks how much is there.
  for (let offset = 0, length = 0; ; length = PIECE_BYTES) {
    const body = new FormData();
    for (const [name, value] of Object.entries({ ...fields, offset, size: file.size, key: file.lastModified })) body.set(name, value);
    body.set("file", file.slice(offset, offset + length), "piece");
    const reply = await call(`batches/${batch}/pieces/`, body);
    if (reply.file) return reply.file;
    offset = reply.received;
    onProgress((100 * offset) / file.size);
  }
}
