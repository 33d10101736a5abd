import * as Y from "yjs";

/**
 * Keeps a textarea and a shared text equal. A real editor has a Yjs binding of its own.
 * @param {HTMLTextAreaElement} textarea
 * @param {Y.Text} text
 */
export function bindTextarea(textarea, text) {
  const doc = /** @type {Y.Doc} */ (text.doc);
  textarea.value = text.toString();

  textarea.addEventListener("input", () => {
    // By code points, so that no edit splits a surrogate pair.
    const [before, after] = [[...text.toString()], [...textarea.value]];
    const most = Math.min(before.length, after.length);
    let [head, tail] = [0, 0];
    while (head < most && before[head] === after[head]) head++;
    while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
    const index = before.slice(0, head).join("").length;
    doc.transact(() => {
      text.delete(index, before.slice(head, before.length - tail).join("").length);
      text.insert(index, after.slice(head, after.length - tail).join(""));
    });
  });

  /** @type {Y.RelativePosition[]} */
  let selection = [];
  doc.on("beforeTransaction", () => {
    const ends = [textarea.selectionStart, textarea.selectionEnd];
    selection = ends.map((end) => Y.createRelativePositionFromTypeIndex(text, end, -1));
  });
  text.observe(({ transaction }) => {
    if (transaction.local) return;
    const [from = 0, to = 0] = selection.map(
      (end) => Y.createAbsolutePositionFromRelativePosition(end, doc)?.index,
    );
    textarea.value = text.toString();
    textarea.setSelectionRange(from, to);
  });
}
