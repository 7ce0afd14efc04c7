// The list of boxes beside the photo, and the selected box's name and partner.
import { call } from "../api.js";
import { COLORS } from "./canvas.js";
import { newId } from "./photo.js";

const $ = (id) => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

export class Panel {
  constructor(herd, { onEdit, onSelect, onError }) {
    Object.assign(this, { herd, onEdit, onSelect });
    $("name").addEventListener("input", () => this.#suggest().catch(() => {}));
    $("name").addEventListener("change", () => this.#name().catch((error) => onError(error.message)));
    $("partner").addEventListener("change", () => this.#link());
  }

  captionOf = (box) => {
    const trait = document.querySelector(`[name=trait][value=${box.trait}]`).dataset.label;
    return `${this.photo.boxes.indexOf(box) + 1} ${box.tag ?? trait}`;
  };

  render(photo, selected) {
    Object.assign(this, { photo, selected });
    const rows = photo.boxes.map((box) => {
      const partners = this.#partnersOf(box).map((each) => `, with ${this.captionOf(each)}`);
      const textContent = this.captionOf(box) + (box.is_proposal ? ", proposed" : "") + partners.join("");
      const row = make("button", { type: "button", textContent, ariaPressed: box === selected, onclick: () => this.onSelect(box.id) });
      row.style.borderLeftColor = COLORS[box.trait];
      return row;
    });
    $("list").replaceChildren(...rows);
    $("selection").disabled = !selected;
    if (document.activeElement !== $("name")) $("name").value = selected?.tag ?? "";
    const others = selected ? photo.boxes.filter((box) => box.trait !== selected.trait) : [];
    const options = others.map((box) => new Option(this.captionOf(box), box.id));
    $("partner").replaceChildren(new Option("No other box", ""), ...options);
    $("partner").value = (selected && this.#partnersOf(selected)[0]?.id) || "";
    $("partner").disabled = others.length === 0;
  }

  #partnersOf(box) {
    return this.photo.boxes.filter((other) => box.link && other !== box && other.link === box.link);
  }

  async #suggest() {
    const { results } = await call(`animals/?${new URLSearchParams({ herd: this.herd, search: $("name").value, page_size: 10 })}`);
    $("tags").replaceChildren(...results.map(({ tag, name }) => new Option(name, tag)));
  }

  async #name() {
    const { photo, selected, herd } = this;
    const tag = $("name").value.trim();
    $("stage").focus({ preventScroll: true });
    let animal = tag ? (await call(`animals/?${new URLSearchParams({ herd, tag })}`)).results[0] : undefined;
    if (tag && !animal) {
      if (!confirm(`No animal has the tag “${tag}”. Register it?`)) return this.onEdit([], photo);
      animal = await call("animals/", { herd, tag });
    }
    this.onEdit([{ id: selected.id, animal: animal?.id ?? null, tag: animal?.tag ?? null }], photo);
  }

  #link() {
    const { selected } = this;
    const partner = this.photo.boxes.find((box) => box.id === $("partner").value);
    const link = partner ? (partner.link ?? newId()) : null;
    const displaced = partner ? this.#partnersOf(partner).filter((box) => box.trait === selected.trait) : [];
    this.onEdit([
      ...displaced.map(({ id }) => ({ id, link: null })),
      ...[selected, partner].filter(Boolean).map(({ id }) => ({ id, link })),
    ]);
  }
}
