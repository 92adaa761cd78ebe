// Mounts one live panel. The data starts with its digest, so an unchanged table is not read again.
export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".tl");
  const read = (bytes) => new TextDecoder().decode(bytes);
  const digest = read(data.subarray(0, 32));
  if (root.dataset.digest !== digest) {
    root.dataset.digest = digest;
    thresholdLab.mount(root, JSON.parse(read(data.subarray(32))));
  }
  return () => {
    delete root.dataset.digest;
    thresholdLab.unmount(root);
  };
}
