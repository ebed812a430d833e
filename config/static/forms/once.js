// Ignores the second half of a double click. A download leaves the page open, so the wait is short.
(() => {
  const DOUBLE_CLICK = 1500; // milliseconds
  let last = null;

  addEventListener("submit", (event) => {
    if (event.defaultPrevented || event.target.method !== "post") return;
    const same = last?.form === event.target && last.button === event.submitter;
    if (same && event.timeStamp - last.at < DOUBLE_CLICK) event.preventDefault();
    else last = { form: event.target, button: event.submitter, at: event.timeStamp };
  });
  // On a quick server, it lands on the next page's button.
  addEventListener("click", (event) => {
    const button = event.target.closest("button, input");
    if (event.detail > 1 && button?.type === "submit" && button.form?.method === "post") event.preventDefault();
  });
  for (const name of ["input", "pageshow"]) addEventListener(name, () => (last = null));
})();
