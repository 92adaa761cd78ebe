// The tab's ID is in sessionStorage, which is separate for each tab and survives a reload.
const TAB_STORAGE_KEY = "thresholdlab-tab";

function storeTab(id) {
  const write = (unloaded) => {
    try {
      sessionStorage.setItem(TAB_STORAGE_KEY, JSON.stringify({ id, unloaded }));
    } catch {
      // With storage blocked, a reload is treated as a new tab.
    }
  };
  write(false);
  window.onpageshow = () => write(false);
  window.onpagehide = () => write(true);
}

function readTab() {
  try {
    return JSON.parse(sessionStorage.getItem(TAB_STORAGE_KEY)) ?? {};
  } catch {
    return {};
  }
}
