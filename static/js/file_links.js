// A file that the agent names opens in the viewer, and an image of its worktree shows in place.

import { findAll, make } from "./dom.js";

const PLACE = /^(.+?)(?:(?::|#L)(\d+)(?:[-:]L?\d+)?)?$/;
const IN_CODE = /^[^\s:]+\.(?:[a-z]\w*:\d+(?:[-:]\d+)?|png|jpe?g|gif|webp)$/i;
const IMAGE = /\.(png|jpe?g|gif|webp)$/i;

export function linkFiles(pane) {
  for (const code of findAll(".assistant :not(pre, a) > code:not(:has(a))", pane)) {
    if (!IN_CODE.test(code.textContent)) continue;
    const link = make("a", "", code.textContent);
    link.dataset.path = code.textContent;
    code.replaceChildren(link);
  }
  for (const link of findAll(".assistant a[data-path]:not([href], [data-path=''], [data-path^='#'])", pane)) {
    const [, path, line = 1] = PLACE.exec(link.dataset.path) ?? [];
    link.removeAttribute("target");
    link.href = `${pane.dataset.fileUrl}?${new URLSearchParams({ path, line })}#L${line}`;
    if (!IMAGE.test(path)) continue;
    link.href = `${pane.dataset.imageUrl}?${new URLSearchParams({ path })}`;
    const image = Object.assign(make("img", "worktree-image"), { alt: "", src: link.href });
    image.onerror = () => image.remove();
    link.append(image);
  }
}
