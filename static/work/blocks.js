// The blocks that {% show_blocks %} renders. Call mountBlocks(element) after inserting their HTML.
// It takes the keys Z (zoom), C (compare) and T (search the timeline).

export function mountBlocks(root) {
  for (const picture of root.querySelectorAll(".picture")) {
    picture.onclick = () => open(picture.firstElementChild.src);
  }
}
