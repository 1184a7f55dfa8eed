"use strict";
// Users' and models' words reach the page only as text nodes, never as markup.
const byId = id => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const sheet = byId("sheet");

function make(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.flat().filter(Boolean));
  return made;
}

// Copying

async function copy(button) {
  const text = JSON.parse(button.dataset.copy);
  let copied = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Some browsers keep the clipboard's API from local files and frames.
    const give = event => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", give);
    copied = document.execCommand("copy");
    document.removeEventListener("copy", give);
  }
  button.textContent = copied ? "Copied" : "Select it to copy";
  setTimeout(() => button.textContent = "Copy", 2000);
}

// A list is one stop for Tab, and the arrow keys move within it.

const itemsOf = list => all("a, button", list).filter(item => !item.closest("[hidden]"));

function rove(list, current = itemsOf(list)[0]) {
  for (const item of all("a, button", list)) item.tabIndex = item === current ? 0 : -1;
}

document.addEventListener("focusin", ({target}) => {
  const list = target.closest?.("[data-roving]");
  if (list && target.matches("a, button")) rove(list, target);
});

document.addEventListener("keydown", event => {
  const list = event.target.closest?.("[data-roving]");
  if (!list || event.altKey || event.ctrlKey || event.metaKey) return;
  const items = itemsOf(list);
  const at = items.indexOf(event.target);
  const places = {
    ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1,
    Home: 0, End: items.length - 1,
  };
  const next = items[places[event.key]];
  if (!next) return;
  event.preventDefault();
  next.focus();
});

// Filters

function filterable(section) {
  const form = section.querySelector("form");
  const list = section.querySelector(".rows");
  const more = section.querySelector(".more");
  const rows = [...list.children].map(row =>
    ({row, text: `${row.textContent} ${row.dataset.words ?? ""}`.toLowerCase()}));
  const FIRST = 12;

  function update(most = FIRST) {
    const chosen = new FormData(form);
    const words = (chosen.get("words") ?? "").toLowerCase().split(/\s+/);
    const kind = chosen.get("kind");
    const found = rows.filter(({row, text}) =>
      (!kind || row.dataset.kind === kind) && words.every(word => text.includes(word)));
    const under = filter => found.filter(({row}) => row.dataset.filters.split(" ").includes(filter));
    for (const radio of all("[type=radio]", form)) {
      radio.parentElement.querySelector("b").textContent = under(radio.value).length;
    }
    const matching = under(chosen.get("show"));
    const shown = new Set(matching.slice(0, most));
    for (const entry of rows) entry.row.hidden = !shown.has(entry);
    // Paper has no "Show all", and no filters to say what is missing.
    const printed = new Set(matching);
    for (const entry of rows) entry.row.classList.toggle("printed", printed.has(entry));
    const filters = [
      chosen.get("show") !== "all" && form.querySelector(":checked").dataset.name, kind, chosen.get("words"),
    ].filter(Boolean).map(name => `“${name}”`).join(", ");
    section.querySelector(".left-out").textContent = matching.length === rows.length ? ""
      : `Listed: ${matching.length} of ${rows.length}. Left out by ${filters}: ${rows.length - matching.length}.`;
    more.hidden = matching.length <= most;
    more.textContent = `Show all ${matching.length}`;
    section.querySelector(".empty").textContent = matching.length ? ""
      : found.length ? `None here. “All” has ${found.length}.` : "Nothing matches.";
    rove(list);
  }

  form.addEventListener("input", () => update());
  form.addEventListener("submit", event => event.preventDefault());
  more.addEventListener("click", () => {
    update(Infinity);
    itemsOf(list)[FIRST].focus({preventScroll: true});
  });
  for (const button of form.elements.kind ? all("button[data-kind]") : []) {
    button.addEventListener("click", () => {
      form.elements.kind.value = button.dataset.kind;
      // A kind that lost on held-out tasks may pass every tuning task.
      const isFromElsewhere = !section.contains(button);
      if (isFromElsewhere) form.elements.show.value = "all";
      update();
      form.scrollIntoView({block: isFromElsewhere ? "start" : "nearest"});
      if (isFromElsewhere) itemsOf(list)[0]?.focus({preventScroll: true});
    });
  }
  // After a reload the browser restores the form, but only once the page has loaded.
  addEventListener("pageshow", () => update());
  update();
}

// The sheet shows what the address names: #c3 a candidate, and #c3/TASK/2 one of its runs.

let unpacked;
function unpack() {
  const binary = atob(byId("packed").textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

let opener;
async function route() {
  const address = location.hash;
  const named = /^#(c\d+)(?:\/([^/]+)(?:\/(\d+))?)?$/.exec(address);
  const data = named && await (unpacked ??= unpack());
  if (address !== location.hash) return;
  const view = named && viewOf(data, named[1], named[2], named[3]);
  if (!view) {
    if (!sheet.open) return;
    sheet.close();
    opener?.focus({preventScroll: true});
    return;
  }
  byId("sheet-title").replaceChildren(...view.title);
  byId("sheet-body").replaceChildren(...view.body.flat().filter(Boolean));
  for (const list of all("[data-roving]", sheet)) {
    rove(list, list.querySelector("[aria-current]") ?? undefined);
  }
  byId("back").hidden = depth() < 2;
  if (!sheet.open) sheet.showModal();
  returnTo(history.state?.place);
}

// Where the reader was in a sheet is kept in its entry of the browser's history.

function placeAt(link) {
  const body = byId("sheet-body");
  const open = all("details", body).map(details => details.open);
  return {open, link: all("a", body).indexOf(link), top: body.scrollTop};
}

function returnTo(place) {
  const body = byId("sheet-body");
  if (place) all("details", body).forEach((details, at) => details.open = place.open[at]);
  (all("a", body)[place?.link] ?? body).focus({preventScroll: true});
  body.scrollTop = place?.top ?? 0;
}

// How many entries of the browser's history the open sheet has added.
const depth = () => history.state?.depth ?? 0;
const bareAddress = () => location.href.split("#")[0];

function follow(link) {
  const address = link.getAttribute("href");
  if (!sheet.open) opener = link;
  if (link.closest(".chips") || address === location.hash) {
    history.replaceState({depth: depth()}, "", address);
  } else {
    if (sheet.open) history.replaceState({depth: depth(), place: placeAt(link)}, "");
    // On a return to #tasks, the browser would move the page and the focus to that heading.
    else history.replaceState(null, "", bareAddress());
    history.pushState({depth: depth() + 1}, "", address);
  }
  route();
}

let leaving = false;
function leave() {
  if (leaving) return;
  if (depth()) {
    leaving = true;
    history.go(-depth());
  } else {
    history.replaceState(null, "", bareAddress());
    route();
  }
}

addEventListener("popstate", () => {
  // If the page was opened at a sheet's address, going back to its start has not closed it.
  const isStillOpen = leaving && /^#c\d/.test(location.hash);
  leaving = false;
  if (isStillOpen) leave();
  else route();
});

sheet.addEventListener("cancel", event => {
  event.preventDefault();
  leave();
});

let pressed;
document.addEventListener("pointerdown", event => pressed = event.target);
document.addEventListener("click", event => {
  const target = event.target.closest("a[href^='#c'], button") ?? event.target;
  const isOutside = target === sheet && pressed === sheet;
  if (target.matches("[data-copy]")) copy(target);
  else if (target.id === "close" || isOutside) leave();
  else if (target.id === "back") history.back();
  else if (/^#c\d/.test(target.getAttribute("href")) && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    follow(target);
  }
});

all("[data-roving]").forEach(list => rove(list));
all("[data-filterable]").forEach(filterable);
route();
