// The photos of this sitting: those visited, and a few claimed and loaded ahead.
import { call } from "../api.js";
import { Photo } from "./photo.js";

const AHEAD = 2;
const REMEMBERED = 200;

export class Queue {
  #visited = [];
  #ahead = [];
  #position = -1;
  #refilling;

  constructor(asked, save, onProgress) {
    Object.assign(this, { asked, save, onProgress });
  }

  get current() {
    return this.#visited[this.#position];
  }

  async open(id) {
    this.#ahead.unshift(new Photo(await call(`photos/${id}/boxes/`, {}), this.save));
  }

  /** Returns whether there was a photo to go to. */
  async step(direction) {
    if (direction > 0 && this.#position === this.#visited.length - 1) {
      if (this.#ahead.length === 0) await this.refill();
      if (this.#ahead.length === 0) return false;
      this.#visited = [...this.#visited.slice(-REMEMBERED), this.#ahead.shift()];
      this.#position = this.#visited.length - 1;
      this.refill().catch(() => {}); // tried again at the next step
    } else if (this.#visited[this.#position + direction]) {
      this.#position += direction;
    } else {
      return false;
    }
    await this.current.ready;
    return true;
  }

  refill() {
    return (this.#refilling ??= this.#claim().finally(() => (this.#refilling = undefined)));
  }

  /** Renews the claims, and fetches what a detector has proposed meanwhile. Returns whether the current photo changed. */
  async refresh() {
    const { current } = this;
    const before = JSON.stringify(current?.boxes);
    for (const photo of [current, ...this.#ahead].filter((each) => each && !each.isEdited)) {
      const record = await call(`photos/${photo.id}/boxes/`, {}).catch((error) => error.status === 409 ? undefined : Promise.reject(error));
      if (record && !photo.isEdited) photo.load(record);
      // While this page lay idle, someone else may have taken or finished it.
      if (!record || photo.labeling(this.asked.trait).finished_at) this.#ahead = this.#ahead.filter((each) => each !== photo);
    }
    return JSON.stringify(current?.boxes) !== before;
  }

  async reload(id) {
    this.#visited.find((photo) => photo.id === id)?.load(await call(`photos/${id}/`));
  }

  async #claim() {
    const besides = [...this.#visited, ...this.#ahead].map((photo) => photo.id);
    const { photos, progress } = await call("photos/claim/", { ...this.asked, besides, count: Math.max(0, AHEAD - this.#ahead.length) });
    this.#ahead.push(...photos.map((record) => new Photo(record, this.save)));
    this.onProgress(progress);
  }
}
