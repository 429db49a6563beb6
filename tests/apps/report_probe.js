// test_report.py adds this to a report. It replaces the page with what a reader would find on it.
(async () => {
  const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
  for (let turn = 0; turn < 200 && document.querySelector("#status"); ++turn) await new Promise((go) => setTimeout(go, 20));

  /** Where in each picture of the first row the reddest pixels are, as shares of its width and height. */
  const hotSpots = () => [...document.querySelectorAll("#pictures section:first-child canvas.plane")].map((canvas) => {
    const [width, height] = [canvas.width - margin.left - margin.right, pictureHeight];
    const { data } = canvas.getContext("2d").getImageData(margin.left, margin.top, width, height);
    let [x, y, count] = [0, 0, 0];
    for (let i = 0; i < width * height; ++i) {
      if (data[4 * i] - data[4 * i + 1] > 110) [x, y, count] = [x + (i % width) + 0.5, y + Math.floor(i / width) + 0.5, count + 1];
    }
    return count ? [x / count / width, y / count / height] : null;
  });
  const layers = await decodeLayers();
  const found = {
    status: texts("#status"),
    title: texts("h1"),
    verdict: texts("#verdict"),
    headings: [...document.querySelectorAll("h2")].filter((node) => node.checkVisibility()).map((node) => node.firstChild.textContent),
    summary: texts("#summary dd"),
    cells: [...document.querySelectorAll("tbody tr")].map((row) => [...row.cells].map((cell) => cell.textContent)),
    record: texts("#record pre")[0],
    thinning: texts("#thinning")[0],
    scriptsAndImages: document.querySelectorAll("script, img").length,
    brokenPaths: [...document.querySelectorAll("path")].filter((path) => /NaN|Infinity/.test(path.getAttribute("d"))).length,
    histogram: report.gammaHistogram,
    hotSpots: hotSpots(),
    readouts: texts("#readout"),
    // The first axial slice that is shown, row by row.
    centres: axes.map((axis) => axis.centres),
    z: axes[2].centres[position[2]],
    slice: Object.fromEntries(Object.entries(layers).map(([name, value]) =>
      [name, Array.from(slicePixels(2), (pixel) => value(pixel))])),
    // The three planes must agree where they cross.
    crossing: [0, 1, 2].map((normal) => layers.dose(slicePixels(normal)[
      position[planeAxes(normal)[0]] + axes[planeAxes(normal)[0]].centres.length * position[planeAxes(normal)[1]]])),
    outlined: report.outlines.map((runs) => [...sliceMask(runs, slicePixels(2))]),
  };
  const slider = document.querySelector("#slice-z");
  if (slider) {
    slider.value = 0;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    found.readouts.push(...texts("#readout"));
  }
  document.body.textContent = `FOUND ${encodeURIComponent(JSON.stringify(found))} END`;
})();
