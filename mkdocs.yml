# The manual as a site; scripts/docs builds it.
site_name: voxgray
site_dir: build/site
use_directory_urls: false
hooks: [scripts/docs_hooks.py]

theme:
  name: material
  font: false  # the site loads nothing from other hosts
  features: [navigation.sections, toc.integrate, navigation.footer, search.highlight, content.code.copy]
extra_css: [katex/katex.min.css, site/style.css]
extra_javascript: [katex/katex.min.js, site/equations.js]

plugins:
  - search:
      separator: '[\s\-,:"`/()\[\]]+|\.(?!\d)'

markdown_extensions:
  - tables
  - toc: {permalink: true}
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.highlight:
      extend_pygments_lang: [{name: jsonc, lang: json}]
  - pymdownx.superfences

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /repository/

nav:
  - Overview: index.md
  - Installing: install.md
  - Tutorials:
      - Water tank: tutorials/water-tank.md
      - Patient: tutorials/patient.md
      - Treatment plan: tutorials/plan.md
      - Second check: tutorials/second-check.md
      - Lu-177 therapy: tutorials/therapy.md
      - Radioembolisation: tutorials/radioembolisation.md
      - CT scan: tutorials/ct-scan.md
      - Seed implant: tutorials/seed-implant.md
  - Guides:
      - guides/ct.md
      - guides/comparing.md
      - guides/commissioning.md
      - guides/long-runs.md
      - guides/clusters.md
  - Reference:
      - Input:
          - input.md
          - patients.md
          - label-maps.md
          - materials.md
          - beams.md
          - scanners.md
          - plans.md
          - linacs.md
          - tank-data.md
          - phase-spaces.md
          - doubts.md
      - Radiopharmaceuticals:
          - radiopharmaceuticals.md
          - registration.md
          - kinetics.md
          - nuclides.md
          - alpha-emitters.md
          - radioembolisation.md
          - organ-doses.md
      - Brachytherapy:
          - brachytherapy.md
          - source-models.md
      - Commands and results:
          - commands.md
          - runs.md
          - reports.md
          - radiobiology.md
          - compare.md
          - gamma.md
          - influence.md
          - verify.md
          - verdict.md
      - File formats:
          - dicom.md
          - images.md
          - masks.md
          - formats.md
      - python.md
      - library.md
  - Methods:
      - Overview: methods/index.md
      - Transport:
          - methods/uncertainty.md
          - methods/photons.md
          - methods/charged-particles.md
          - methods/defaults.md
          - methods/variance-reduction.md
          - methods/dose-to-water.md
          - methods/numerics.md
          - methods/stopping.md
      - Patients and sources:
          - methods/ct.md
          - methods/linac.md
          - methods/commissioning.md
          - methods/time-activity.md
          - methods/scanners.md
          - methods/sealed-sources.md
      - Analysis:
          - methods/dvh.md
          - methods/comparison.md
          - methods/gamma.md
      - methods/bibliography.md
  - Measurements:
      - validation.md
      - performance.md
  - Development:
      - contributing.md
      - architecture.md
      - repository/CHANGELOG.md
