const { state } = document.querySelector("#upload").dataset;

// A failed request is ignored: the server may be restarting, and then carries on.
async function poll() {
  try {
    const html = await (await fetch(location.href)).text();
    const page = new DOMParser().parseFromString(html, "text/html");
    if (page.querySelector("#upload")?.dataset.state !== state && page.querySelector("#upload, [name=username]")) return location.reload();
    document.querySelector("#progress").replaceWith(page.querySelector("#progress") ?? document.querySelector("#progress"));
  } catch {}
  setTimeout(poll, 1000);
}
setTimeout(poll, 500);
