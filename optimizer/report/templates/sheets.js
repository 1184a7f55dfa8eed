"use strict";
// What the sheet shows of a candidate, and of a run. `data` is what page/document.py packs.

function viewOf(data, name, quotedTask, number) {
  const candidate = data.candidates.find(each => each.id === name);
  if (!candidate) return null;
  if (!quotedTask) return candidateView(data, candidate);
  const task = data.tasks.find(each => encodeURIComponent(each.id) === quotedTask);
  return task ? runView(data, candidate, task, number) : null;
}

const addressOf = (candidate, task) => `#${candidate.id}/${encodeURIComponent(task.id)}`;
const tag = (tone, text) => make("span", {class: `tag ${tone}`}, text);
const soft = (...text) => make("p", {class: "soft"}, ...text);
const nameOf = candidate => `${candidate.id} (${candidate.role})`;
const resultOn = (candidate, task) => candidate.results.find(result => result.task === task.id);

function facts(pairs) {
  const given = pairs.filter(([, value]) => value);
  return make("dl", {class: "facts"}, given.flatMap(
    ([name, value]) => [make("dt", {}, name), make("dd", {}, value)]));
}

function placeOf(data, surface) {
  const {part, file} = data.places[surface];
  return make("p", {class: "place"}, file ? [`${part} `, make("code", {}, file)] : surface);
}

function side(title, text, exact) {
  const button = exact !== undefined
    && make("button", {type: "button", "data-copy": JSON.stringify(exact)}, "Copy");
  return make("div", {class: "side"},
    make("header", {}, make("span", {}, title), button), make("pre", {}, text));
}

function changeView(data, change, candidate) {
  const marked = (mark, element) => change.pieces
    .filter(([each]) => each === "=" || each === mark)
    .flatMap(([each, space, words]) => [space, each === "=" ? words : make(element, {}, words)]);
  return make("div", {class: "change"}, placeOf(data, change.surface), make("div", {class: "pair"},
    side(`Before: ${candidate.parent}`, marked("-", "del")),
    side(`After: ${candidate.id}, ${change.size}`, marked("+", "ins"), change.text)));
}

function wholeTexts(data, candidate, except = []) {
  return Object.entries(candidate.texts)
    .filter(([surface]) => !except.includes(surface))
    .map(([surface, number]) => {
      const [shown, exact] = data.texts[number];
      return make("div", {class: "change"}, placeOf(data, surface), side(candidate.id, shown, exact));
    });
}

function taskList(data, candidate, title, move) {
  const tasks = new Map(data.tasks.map(task => [task.id, task]));
  const rows = candidate.results.filter(result => result.move === move)
    .sort((one, other) => (other.tone === "fail") - (one.tone === "fail"))
    .map(result => {
      const task = tasks.get(result.task);
      return make("li", {}, make("a", {href: addressOf(candidate, task)},
        make("span", {class: "what"},
          make("span", {class: "text"}, task.text.slice(0, 300)),
          make("span", {class: "soft"}, make("code", {}, task.id), ` · ${task.expected}`)),
        make("span", {class: `count ${result.tone}`}, result.count)));
    });
  if (!rows.length) return null;
  const few = rows.length <= 6 || move === "broke";
  return make("details", few ? {open: ""} : {},
    make("summary", {}, `${title}: ${rows.length}`),
    make("ul", {class: "rows brief", "data-roving": ""}, rows));
}

function candidateView(data, candidate) {
  const {parent, changes} = candidate;
  const unchanged = wholeTexts(data, candidate, changes.map(change => change.surface));
  return {
    title: [`Wording ${candidate.id} `, tag(candidate.place.toLowerCase(), candidate.place)],
    body: [
      make("p", {class: "fate"}, candidate.fate),
      facts([
        ["An edit of", parent && make("a", {href: `#${parent}`}, parent)],
        ["Written by", parent && candidate.author],
        ["Its reason", parent && candidate.why],
        ["Measured", candidate.measured],
      ]),
      changes.length > 0 && make("h3", {}, `What it changes in ${parent}`),
      changes.map(change => changeView(data, change, candidate)),
      candidate.results.length > 0 && make("h3", {}, "Tasks, and how many runs of each it passed"),
      taskList(data, candidate, "Broke", "broke"),
      taskList(data, candidate, "Fixed", "fixed"),
      taskList(data, candidate, parent ? "No change seen" : "Run", "same"),
      unchanged.length > 0 && make("h3", {}, parent ? "The rest of its text" : "Its text"),
      unchanged,
    ],
  };
}

function chips(label, entries) {
  const links = entries.map(({href, text, tone, current}) =>
    make("a", {href, class: tone, ...current && {"aria-current": "true"}}, text));
  return make("nav", {class: "chips", "data-roving": "", "aria-label": label}, links);
}

function conversation(data, run, candidate, task) {
  const command = make("code", {},
    `wordopt show ${candidate.id} --run ${data.run} --cell ${task.id}:${run.model}:${run.rep}`);
  if (run.transcript === null) return soft("The transcript is not on this machine.");
  const turns = data.transcripts[run.transcript]?.map(number => data.turns[number]);
  if (!turns) return soft("This file had no room for the transcript. To read it, run ", command);
  return [
    make("ol", {class: "turns"}, turns.map(([role, speaker, text]) =>
      make("li", {class: role}, speaker && make("b", {}, speaker), make("pre", {}, text)))),
    turns.some(([, , text]) => text.includes("[…]"))
      && soft("[…] marks a cut. For more, run ", command),
  ];
}

function runView(data, candidate, task, number) {
  const runs = resultOn(candidate, task)?.runs ?? [];
  const run = runs[number] ?? runs.find(each => each.tone === "fail") ?? runs[0];
  const others = data.candidates.filter(each => resultOn(each, task));
  const wordings = others.map(each => {
    const {count, tone} = resultOn(each, task);
    const name = each.id === "c0" || each.id === data.best ? nameOf(each) : each.id;
    return {href: addressOf(each, task), text: `${name}: ${count}`, tone, current: each === candidate};
  });
  const repeats = runs.map((each, at) => ({
    href: `${addressOf(candidate, task)}/${at}`,
    text: `${each.model}, run ${each.rep}`,
    tone: each.tone,
    current: each === run,
  }));
  return {
    title: [make("code", {}, task.id), ` with ${nameOf(candidate)}`],
    body: [
      facts([
        ["Expected", task.expected],
        ["Result", run && make("span", {class: `result ${run.tone}`}, run.result)],
        ["Kind", task.kind],
        ["Set aside", task.set_aside],
        runs.length > 1 ? ["Runs", chips("Runs", repeats)] : ["Model", run?.model],
      ]),
      run ? conversation(data, run, candidate, task) : [
        make("pre", {}, task.text),
        soft("This machine has no run of this task with this wording."),
      ],
      others.some(each => each !== candidate) && [
        make("h3", {}, "This task with each wording: runs passed"),
        chips("Wordings", wordings),
      ],
      make("h3", {}, "The wording in this run: ", make("a", {href: `#${candidate.id}`}, candidate.id)),
      wholeTexts(data, candidate),
    ],
  };
}
