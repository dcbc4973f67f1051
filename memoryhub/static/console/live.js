// Redraws each data-live region when the tenant's data changes. The socket carries ids only, never content.
(() => {
  const badge = document.querySelector("[data-socket]");
  const regions = () => [...document.querySelectorAll("[data-live]")];
  if (!badge || !regions().length) return;

  const REDRAW_MS = 1000;
  const ACCESS_ENDED = 4403;
  let stale = false;

  // A region is left alone while someone is choosing rows, typing or selecting text in it.
  const inUse = (region) =>
    region.querySelector("input[type=checkbox]:checked, details[open], :focus-visible") ||
    (!getSelection().isCollapsed && region.contains(getSelection().anchorNode));

  const redraw = async () => {
    if (stale && !document.hidden && !regions().some(inUse)) {
      stale = false;
      const address = location.href;
      const reply = await fetch(address, { headers: { "X-Live-Update": "1" }, redirect: "manual" }).catch(() => null);
      if (reply?.ok) swap(await reply.text(), address);
    }
    setTimeout(redraw, REDRAW_MS);
  };

  const swap = (html, address) => {
    // A filter's reply would be drawn into the region that this replaces, and so be lost.
    if (address !== location.href || regions().some(inUse) || document.querySelector(".htmx-request")) {
      stale = true;
      return;
    }
    const page = new DOMParser().parseFromString(html, "text/html");
    for (const region of regions()) {
      const fresh = page.getElementById(region.id);
      if (!fresh) continue;
      region.replaceWith(fresh);
      htmx.process(fresh);
    }
    document.dispatchEvent(new Event("redrawn"));
  };

  const connect = (delay) => {
    const socket = new WebSocket(location.origin.replace(/^http/, "ws") + badge.dataset.socket);
    socket.onopen = () => {
      badge.hidden = false;
      stale = true; // Whatever changed before the socket opened was not announced.
      delay = REDRAW_MS;
    };
    socket.onmessage = () => (stale = true);
    socket.onclose = (event) => {
      badge.hidden = true;
      if (event.code === ACCESS_ENDED) location.reload();
      else setTimeout(() => connect(Math.min(delay * 2, 30000)), delay);
    };
  };

  connect(REDRAW_MS);
  setTimeout(redraw, REDRAW_MS);
})();
