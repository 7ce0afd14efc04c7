// One photo's boxes and their undo history. A change has the API's shape: an id and the fields that differ.

/** crypto.randomUUID is missing on a phone that reaches the site over plain HTTP. */
export function newId() {
  const hex = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export class Photo {
  #all = new Map();
  #undo = [];
  #redo = [];
  isEdited = false;

  constructor(record, save) {
    this.save = (body) => save(record.id, body);
    this.load(record);
    this.image = new Image();
    this.image.src = record.preview_url;
    this.ready = this.image.decode().catch(() => {});
  }

  load({ boxes, ...record }) {
    Object.assign(this, record);
    this.#all = new Map(boxes.map((box) => [box.id, { ...box, deleted: false }]));
    this.#undo = [];
    this.#redo = [];
  }

  get boxes() {
    return [...this.#all.values()].filter((box) => !box.deleted);
  }

  labeling(trait) {
    return this.labelings.find((each) => each.trait === trait) ?? {};
  }

  edit(changes) {
    if (changes.length === 0) return;
    this.#undo.push(this.#apply(changes));
    this.#redo = [];
  }

  undo() {
    if (this.#undo.length) this.#redo.push(this.#apply(this.#undo.pop()));
  }

  redo() {
    if (this.#redo.length) this.#undo.push(this.#apply(this.#redo.pop()));
  }

  finish(trait) {
    const own = this.boxes.filter((box) => box.trait === trait);
    for (const box of own) box.is_proposal = false;
    this.labelings = [...this.labelings.filter((each) => each.trait !== trait), { trait, finished_at: new Date() }];
    this.isEdited = true;
    this.save({ finish: trait, complete: true, changes: own.map(({ id, box }) => ({ id, trait, box, deleted: false })) });
  }

  /** Returns the changes that reverse these. */
  #apply(changes) {
    const inverse = changes.map((change) => {
      const box = this.#all.get(change.id) ?? { animal: null, tag: null, link: null, ...change, deleted: true };
      this.#all.set(change.id, { ...box, ...change, is_proposal: false });
      return Object.fromEntries(Object.keys(change).map((field) => [field, box[field]]));
    });
    this.isEdited = true;
    this.save({ changes });
    return inverse.reverse();
  }
}
