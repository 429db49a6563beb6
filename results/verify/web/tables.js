
// The tables of a plan. `plan` is its entry in verdict.json.

const fixed = (value, digits = 1) => (value === null || value === undefined ? "–" : value.toFixed(digits));
const signed = (value) => (value <= -0.05 ? "−" : "+") + Math.abs(value).toFixed(1);
const note = (...children) => element("p", { class: "note" }, ...children);
const textCell = (...children) => element("td", { class: "text" }, ...children);
const nameCell = (...children) => element("td", { class: "text name" }, ...children);
const stateCell = (state, words = report.stateWords[state]) => element("td", { class: `text state ${state}` }, words);

/** Marks that show a state in black and white too. */
const stateMarks = { unresolved: " ?", inconclusive: " ?", beyond_tolerance: " !", beyond_action: " !!" };
const marksNote = "! is beyond tolerance, !! beyond action, and ? too uncertain to judge.";

function figureCell(figure, text) {
  if (!figure) return "–";
  return element("td", { class: figure.state === "within" ? "" : figure.state }, text(figure) + (stateMarks[figure.state] ?? ""));
}

/** The first `words` columns hold text. A cell is an element or its text. */
function table(titles, words, rows, kind = "") {
  const head = titles.map((title, column) => element("th", column < words ? { class: "text" } : {}, title));
  const line = (cells) => element("tr", {}, ...cells.map((cell) => (cell instanceof Node ? cell : element("td", {}, cell))));
  return element("table", { class: `figures ${kind}` },
    element("thead", {}, element("tr", {}, ...head)), element("tbody", {}, ...rows.map(line)));
}

function checksTable(checks) {
  const minus = (text) => text.replace(/^-/, "−");
  const rows = checks.map(({ check, subject, value, tolerance, action, state }) =>
    [textCell(check), nameCell(subject), minus(value), tolerance, action, element("td", { class: state }, report.stateWords[state])]);
  return table(["Check", "Worst case", "Found", "Tolerance", "Action", "State"], 2, rows, "checks");
}

function structuresTable(plan, role) {
  const level = role === "target" ? "D95" : "D2";
  const digits = plan.maximum_Gy < 10 ? 3 : 2;
  const doses = (dose) => [fixed(dose?.planned_Gy, digits), fixed(dose?.recalculated_Gy, digits),
    figureCell(dose?.difference_percent, ({ value }) => signed(value))];
  const rows = plan.structures.filter((structure) => structure.role === role).map((structure) => [
    nameCell(structure.name), fixed(structure.volume_cm3), fixed(structure.compared_percent, 0), ...doses(structure.mean),
    ...doses(structure[level]), figureCell(structure.pass_rate_percent, ({ value }) => fixed(Math.floor(10 * value + 1e-6) / 10))]);
  if (rows.length === 0) return "";
  return table([role === "target" ? "Target" : "Organ", "Volume (cm³)", "Used (%)", "Mean, planned", "Mean, recalc.", "Diff. (%)",
    `${level}, planned`, `${level}, recalc.`, "Diff. (%)", "Gamma pass (%)"], 1, rows, "dense");
}

function structuresSection(plan) {
  return element("section", {}, element("h2", {}, "Structures", element("small", {}, "doses in Gy")),
    structuresTable(plan, "target"), structuresTable(plan, "organ"),
    note("Both doses are of the part that is used, so they may differ from the planning system's own figures. ",
      "A target's difference is in % of its planned figure, or of half the maximum if that is more. ",
      "An organ's is in % of the planned maximum. A grey pass rate is not judged. ", marksNote));
}

function beamsSection({ beams }) {
  const points = [["Point, recalc. (Gy)", "recalculated_Gy"], ["Point, planned (Gy)", "planned_Gy"], ["BeamDose (Gy)", "stated_Gy"]]
    .filter(([, key]) => beams.some(({ point }) => typeof point?.[key] === "number"));
  const rows = beams.map((beam) => [
    nameCell(`${beam.number} ${beam.name}`), textCell(beam.delivery), fixed(beam.MU),
    beam.together_with.length ? "in a group" : fixed(beam.matching_MU),
    figureCell(beam.difference_percent, ({ value, uncertainty }) => `${signed(value)} ± ${fixed(uncertainty)}`),
    fixed(beam.share_percent, 0), ...points.map(([, key]) => number(beam.point?.[key] ?? NaN, 3))]);
  const any = (method) => beams.some((beam) => beam.method === method);
  return element("section", beams.length < 20 ? { class: "together" } : {}, element("h2", {}, "Beams"),
    table(["Beam", "Delivery", "MU", "Matching MU", "Difference (%)", "Share (%)", ...points.map(([title]) => title)], 2, rows, "dense"),
    note("The matching MU would give the planned dose in the recalculation. ",
      any("beam_dose") ? "A beam whose own dose was exported is compared with it, over its field. " : "",
      any("fit") ? "Where there is only the plan's total dose, the difference comes from a fit of the recalculated beams to it. " : "",
      "The share is of the high dose. ",
      points.length ? "Point doses are means within about 4 mm of the beam's specification point or isocentre, and are not judged. " : "",
      points.some(([, key]) => key === "stated_Gy") ? "The plan's BeamDose is often only nominal. " : "", marksNote));
}

function pointsSection({ points, gamma }) {
  if (points.length === 0) return "";
  const rows = points.map((point) => [nameCell(point.name), textCell(point.position_mm.map((mm) => fixed(mm)).join(", ")),
    number(point.planned_Gy, 4), number(point.recalculated_Gy, 4),
    figureCell(point.difference_percent, ({ value, uncertainty }) => `${signed(value)} ± ${fixed(uncertainty)}`)]);
  return element("section", { class: "together" }, element("h2", {}, "Points"),
    table(["Point", "Position (mm)", "Planned (Gy)", "Recalculated (Gy)", "Difference (%)"], 2, rows, "dense"),
    note(`The difference is in % of the planned dose${gamma ? ", or of half the prescription if that is more" : ""}. `,
      "A grey one is not judged: the point is within 4 mm of a source, or its dose is only prescribed. ", marksNote));
}

function findingsTable(findings) {
  return table(["Topic", "Finding", ""], 3, findings.map(({ topic, text, state }) =>
    [element("td", { class: "text state" }, topic), nameCell(text), stateCell(state, { not_judged: "", unresolved: "warning" }[state])]), "dense");
}
