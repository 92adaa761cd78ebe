// Carries the threshold between Python and the panels, apart from their large tables.
export default function ({ data, key, setStateValue }) {
  const lab = thresholdLab;
  const channel = (lab.channel ??= createChannel(lab));
  // Each page has its own cursor widget, and a report to the previous page's is lost.
  const isNewWidget = key !== channel.key || data.tab_id !== channel.tabId;
  Object.assign(channel, { key, tabId: data.tab_id, setStateValue });
  if (isNewWidget) storeTab(data.tab_id);
  const isAcknowledged = channel.barrier.acknowledge(data.acknowledged);
  lab.locked = data.locked;
  // A late rerun carries an old value, and must not pull the thumb back. Python's value wins when
  // Python moved the threshold, and when it has seen every move.
  if (data.revision !== channel.revision || (isAcknowledged && !lab.hasUnreportedMove())) {
    channel.revision = data.revision;
    lab.set(data.value);
  }
  lab.origin = data.value === lab.value ? data.origin : "";
  lab.draw();
  if (isNewWidget) {
    if (!isAcknowledged) lab.report();
    lab.commit();
  }
}

function createChannel(lab) {
  const channel = {};
  channel.barrier = createBarrier(lab, (sequence) =>
    channel.setStateValue("report", { value: lab.value, revision: channel.revision, sequence }),
  );
  lab.report = channel.barrier.report;
  window.addEventListener("beforeinput", insertDecimalPoint, true);
  return channel;
}
