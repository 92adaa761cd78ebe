// Mounts the report's live panels at the chosen threshold. The fixed copies stay for printing.
{
  const report = document.querySelector(".rp");
  thresholdLab.set(Number(report.dataset.threshold));
  for (const root of report.querySelectorAll(".rp-live")) {
    thresholdLab.mount(root, JSON.parse(root.firstElementChild.textContent));
  }
  report.classList.add("rp-scripted");
  // Inside the app's preview, following a link would load the app.
  for (const link of report.querySelectorAll("nav a")) {
    link.onclick = (event) => {
      event.preventDefault();
      document.querySelector(link.getAttribute("href")).scrollIntoView();
    };
  }
}
