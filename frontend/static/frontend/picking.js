// One box ticks all the tiles of its form.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-picks-all]")) return;
  for (const box of target.form.querySelectorAll(".pickable input")) box.checked = target.checked;
});
