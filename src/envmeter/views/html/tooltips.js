// A browser's own tooltips are slow, and a finger cannot call them up.
const tip = document.body.appendChild(document.createElement("div"));
tip.className = "envmeter-tip";
tip.role = "tooltip";
tip.hidden = true;
for (const title of document.querySelectorAll("svg title")) {
  title.parentNode.dataset.tip = title.textContent;
  title.remove();
}
for (const frame of document.querySelectorAll(".flame div")) {
  frame.dataset.tip = frame.title;
  frame.removeAttribute("title");
}
function show(event) {
  const text = event.target.dataset?.tip;
  tip.hidden = !text;
  tip.textContent = text ?? "";
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${Math.max(0, event.clientY - tip.offsetHeight - 10)}px`;
}
addEventListener("pointermove", show);
addEventListener("pointerdown", show);
addEventListener("scroll", () => (tip.hidden = true));
