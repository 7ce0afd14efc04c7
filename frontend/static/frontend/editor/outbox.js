// Saves edits in order. They wait in this browser until the server has them, through reloads and expired logins.
import { call } from "../api.js";

const RETRY_MS = 2000;

export class Outbox {
  #prefix;
  #sending;
  #lastStamp = 0;

  constructor(user, { onState, onRefusal }) {
    this.#prefix = `herdid:edits:${user}:`;
    Object.assign(this, { onState, onRefusal });
  }

  get #keys() {
    return Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix)).sort();
  }

  add(photo, body) {
    this.#lastStamp = Math.max(Date.now(), this.#lastStamp + 1);
    localStorage.setItem(this.#prefix + this.#lastStamp, JSON.stringify({ photo, body }));
    this.flush();
  }

  /** Resolves once nothing is waiting. */
  flush() {
    return (this.#sending ??= Promise.resolve().then(() => this.#sendAll()));
  }

  async #sendAll() {
    for (let key; (key = this.#keys[0]); ) {
      const { photo, body } = JSON.parse(localStorage.getItem(key));
      this.onState("saving");
      try {
        await call(`photos/${photo}/boxes/`, body);
      } catch (error) {
        if (![400, 404, 409].includes(error.status)) {
          this.onState([401, 403].includes(error.status) ? "signed-out" : "offline");
          await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
          continue;
        }
        this.onRefusal(photo, error.message);
      }
      localStorage.removeItem(key);
    }
    this.#sending = undefined;
    this.onState("saved");
  }
}
