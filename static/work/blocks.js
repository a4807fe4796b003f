// The blocks that {% show_blocks %} renders. Call mountBlocks(element) after inserting their HTML.
// It takes the keys Z (zoom), C (compare) and T (search the timeline).

import { isShortcut } from "./questions.js";

let mounted;

export async function mountBlocks(root) {
  mounted?.abort();
  mounted = new AbortController();
  const { signal } = mounted;
  const pictures = [...root.querySelectorAll(".picture")];
  const view = async (index, compare) => (await import("./viewer.js")).openViewer(root, pictures, index, compare);
  pictures.forEach((picture, index) => picture.addEventListener("click", () => view(index, false), { signal }));

  function onKey(event) {
    if (!isShortcut(event)) return;
    const key = event.key.toLowerCase();
    const search = root.querySelector("[data-block=timeline] [type=search]");
    if (pictures.length && (key === "z" || key === "c")) view(Math.max(0, pictures.indexOf(event.target)), key === "c");
    else if (search && key === "t") search.focus();
    else return;
    event.preventDefault();
  }
  document.addEventListener("keydown", onKey, { signal });

  for (const block of root.querySelectorAll("[data-block=timeline]")) (await import("./timeline.js")).mountTimeline(block);
}
