// Copying a selection gives Word the table itself, and a text editor its tab-separated cells.
const button = document.querySelector("button");
button.style.cssText = `margin-top: 4px; padding: 8px 14px; border: 1px solid #999;
  border-radius: 8px; background: none; color: inherit; font: inherit; cursor: pointer`;
button.onclick = () => {
  const range = new Range();
  range.selectNode(document.querySelector("table"));
  getSelection().empty();
  getSelection().addRange(range);
  button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C to copy";
};
