
// Lays out the page to sign: for each plan, the verdict and the signatures, then its pictures, then its tables.

const record = JSON.parse(report.record);
const withholdsPass = ({ state }) => ["inconclusive", "beyond_tolerance", "beyond_action"].includes(state);
const findingText = ({ topic, text }) => `${topic}: ${text}`;
const joined = (...parts) => parts.filter(Boolean).join(", ");
const bullets = (lines) => (lines.length ? element("ul", {}, ...lines.map((line) => element("li", {}, line))) : "");

/** DICOM's "Family^Given^Middle" as "Family, Given Middle". */
function personName(name) {
  const [family, ...others] = name.split("=").find(Boolean)?.split("^") ?? [];
  return joined(family, others.filter(Boolean).join(" "));
}

const patientText = ({ patient }) =>
  (patient ? joined(personName(patient.name), patient.id && `ID ${patient.id}`) || "no name or ID in the export" : "identity left out");
const planTitle = ({ plan }, index) => plan?.label || plan?.name || `no. ${index + 1}`;

/** Rows without a text are left out. */
function factList(rows) {
  return element("dl", { class: "facts" },
    ...rows.filter(([, text]) => text).flatMap(([label, text]) => [element("dt", {}, label), element("dd", {}, text)]));
}

function sheets(running, words, ...content) {
  const row = (part, ...children) => element(part, {}, element("tr", {}, element("td", {}, ...children)));
  const head = element("div", { class: "running" }, element("span", {}, running), element("span", {}, words.title));
  return element("table", { class: "sheets" }, row("thead", head), row("tbody", ...content));
}

function heading() {
  const identity = record.names_patient
    ? "This page names the patient, and is for the chart." : "The patient's identity is left out of this page.";
  return element("header", {}, element("h1", {}, report.title), note(`${joined(`voxgray ${report.version}`, record.time)}. ${identity}`));
}

const verdictBox = ({ key, title, meaning }, lines) => element("div", { class: `box verdict ${key}` },
  element("p", {}, element("strong", { class: "title" }, title), meaning), bullets(lines));

function genericBox({ commissioned, points }) {
  if (points) {
    return element("div", { class: "box generic" }, element("strong", {}, "The source is a model of its dimensions. "),
      "It was not measured in this clinic, and its dose in water may differ from the planning system's tables by a per cent or more.");
  }
  return commissioned ? "" : element("div", { class: "box generic" },
    element("strong", {}, "The beam model is not commissioned for this machine. "),
    "It is generic, or was not fitted to this clinic's measurements. A difference may be the model's, and agreement is weaker evidence.");
}

function identity(plan, index) {
  const { patient, models } = plan;
  const name = plan.plan?.name !== planTitle(plan, index) && plan.plan?.name;
  return element("div", { class: "columns" },
    factList([["Patient", element("strong", {}, patientText(plan))],
      ["Born", patient?.birth_date.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3")],
      ["Plan", joined(planTitle(plan, index), name)], ["Planned with", plan.planning_system]]),
    factList([...models.flatMap(({ machine, energy, model, commissioned }) => [["Machine", joined(machine, energy)],
      ["Model", `${model} (${commissioned ? "commissioned" : "not commissioned"})`]]),
    ["Compared", joined(plan.quantity, plan.dose_of)], ["Maximum", plan.gamma && `${number(plan.maximum_Gy)} Gy, ${plan.points ? "at which both doses are cut off" : "as planned"}`]]));
}

function signing() {
  const lines = (...labels) => element("div", { class: "lines" },
    ...labels.map((label) => element("span", label === "Date" ? { class: "short" } : {}, label)));
  return element("div", { class: "signing" }, element("strong", {}, "Physicist's decision"),
    ...["Accepted", "Accepted after review", "Not accepted"].map((choice) => element("span", { class: "choice" }, choice)),
    lines("Comments"), lines("Name", "Signature", "Date"),
    note(`${record.notice}. This check does not replace the clinic's own procedures.`));
}

function firstSheet(plan, sheet, index) {
  const against = plan.findings.filter(withholdsPass).map(findingText);
  return [heading(), identity(plan, index), verdictBox(sheet.words, [...plan.causes, ...against]), genericBox(plan),
    element("h2", {}, "Results", element("small", {}, "recalculated minus planned; ± is one standard uncertainty")),
    checksTable(sheet.checks),
    plan.open_points.length ? element("section", { class: "open" }, element("h2", {}, "Warnings, and what was not checked"), bullets(plan.open_points)) : "",
    signing()];
}

function methodSection(plan) {
  const { tolerances, gamma, shift, fit } = plan;
  const ofVolume = () => [
    ["Compared in", `voxels of ${plan.spacing_mm.map(exact).join(" × ")} mm, without air and the patient's outermost layer`],
    ["Gamma", `${tolerances.gamma_dose_percent} % of the planned maximum, ${tolerances.gamma_distance_mm} mm, in 3D; ${gamma.points} points `
      + `where either dose reaches ${tolerances.gamma_threshold_percent} % of that maximum; mean ${fixed(gamma.mean, 2)}`],
    ["Noise", `${fixed(plan.noise_percent)} % of the maximum in a voxel of the high dose. It is smoothed out of the difference `
      + "between the doses for gamma, D95, D2, the curves and the pictures."],
    ["Fit", fit && `The doses differ by ${fixed(fit.rms_before_percent)} % of the maximum (rms), and by ${fixed(fit.rms_after_percent)} % after `
      + `the fit.${shift ? ` The shift is (${shift.vector_mm.map(signed).join(", ")}) mm to the left, posterior and superior.` : ""}`]];
  const rows = [...plan.calculation.map(({ label, text }) => [label, text]), ...(gamma ? ofVolume() : []),
    ["Plan's UID", plan.plan?.uid], ["Dose's UID", plan.plan?.dose_uids.join(", ")]];
  return element("section", { class: "together dense" }, element("h2", {}, "Calculation"), factList(rows));
}

/** The whole export, if there is more to it than one plan. */
function overview() {
  const rows = record.plans.map((plan, index) => [nameCell(planTitle(plan, index)), nameCell(patientText(plan)),
    plan.commissioned ? "commissioned" : "not commissioned", element("td", { class: plan.outcome }, report.sheets[index].words.title)]);
  return sheets("The whole export", report.words, heading(), verdictBox(report.words, record.findings.filter(withholdsPass).map(findingText)),
    rows.length ? table(["Plan", "Patient", "Model", "Verdict"], 2, rows) : element("p", {}, "No plan was checked."),
    record.findings.length ? element("section", {}, element("h2", {}, "Findings"), findingsTable(record.findings)) : "",
    note(rows.length ? "Each plan follows, with room to sign. " : "", `${record.notice}.`));
}

async function showPlans() {
  document.title = `${report.title} – voxgray`;
  const alone = record.plans.length === 1 && !record.findings.some(withholdsPass);
  if (!alone) show("#plans", overview());
  for (const [index, plan] of record.plans.entries()) {
    if (alone) {
      plan.findings.push(...record.findings);
      plan.open_points.push(...record.findings.filter(({ state }) => state === "unresolved").map(findingText));
    }
    const sheet = report.sheets[index];
    const pictures = element("div", { class: "new-sheet" });
    show("#plans", sheets(`${patientText(plan)} · plan ${planTitle(plan, index)}`, sheet.words, ...firstSheet(plan, sheet, index),
      ...(sheet.pictures ? [pictures, structuresSection(plan)] : []), plan.points ? pointsSection(plan) : beamsSection(plan),
      plan.findings.length ? element("section", {}, element("h2", {}, "Set-up"), findingsTable(plan.findings)) : "", methodSection(plan)));
    if (sheet.pictures) await drawPictures(sheet.pictures, plan, pictures);
  }
  find("#status").remove();
}

const main = () => showPlans().catch((error) => (find("#status").textContent = `This browser could not draw the whole report: ${error}`));
