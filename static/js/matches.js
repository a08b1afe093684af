// Marks a search's words in the message that it found, and brings the first into view.

const fold = (text) => text.replace(/[^\0-\x7f]/g, (each) => each.normalize("NFD")[0]).toLowerCase();

export function markMatches(message, query) {
  const words = fold(query).match(/[\p{L}\p{N}]+/gu) ?? [];
  const texts = document.createTreeWalker(message, NodeFilter.SHOW_TEXT);
  const ranges = [];
  while (words.length && texts.nextNode()) {
    for (const { 0: word, index } of fold(texts.currentNode.data).matchAll(new RegExp(words.join("|"), "gu"))) {
      const range = new Range();
      range.setStart(texts.currentNode, index);
      range.setEnd(texts.currentNode, Math.min(index + word.length, texts.currentNode.length));
      ranges.push(range);
    }
  }
  CSS.highlights?.set("match", new Highlight(...ranges));
  const pane = message.closest("#transcript");
  const below = ranges[0]?.getBoundingClientRect().bottom - pane.getBoundingClientRect().bottom;
  if (below > 0) pane.scrollTop += below + pane.clientHeight / 2;
}
