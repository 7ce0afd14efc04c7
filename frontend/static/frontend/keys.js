// A control with data-key is pressed, or focused, by that key.
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=checkbox], [type=range]), select, textarea");
  if (event.key === "Enter" && event.target.matches("a, button, summary")) return;
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = (document.querySelector("dialog[open]") ?? document).querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input:not([type=checkbox])")) control.focus();
  else control.click();
});
