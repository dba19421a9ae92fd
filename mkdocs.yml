site_name: causalgraphfair
site_description: Causal and counterfactual fairness on graphs
strict: true
use_directory_urls: false # so that the built site opens from a folder, too

# Every page under docs/ needs a line here. The hook supplies index.md and the tutorials.
nav:
  - Home: index.md
  - Ideas:
      - concepts.md
      - choosing.md
      - assumptions.md
  - Tutorials: []
  - Manual:
      - graphs.md
      - causal-models.md
      - mechanisms.md
      - training.md
      - methods.md
      - audit.md
      - verdict.md
      - what-if.md
      - recourse.md
      - effects-and-checks.md
      - links.md
      - recommendation.md
      - knowledge-graphs.md
      - other-tasks.md
      - scale.md
      - extending.md
  - Reference:
      - command-line.md
      - datasets.md
      - metrics.md
      - graph-metrics.md
      - task-metrics.md
      - limits.md
      - leaderboard.md
      - benchmarks.md
      - architecture.md
  - API:
      - api/index.md
      - api/graph.md
      - api/scm.md
      - api/training.md
      - api/methods.md
      - api/reporting.md
      - api/queries.md
      - api/counterfactuals.md
      - api/metrics.md
      - api/datasets.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

hooks: [docs/hook.py]
exclude_docs: |
  /hook.py
  __pycache__/
watch: [README.md, causalgraphfair, tutorials]

theme:
  name: material
  font: false # else it comes from another host
  features: [content.code.copy, navigation.footer, navigation.indexes]
extra_css: [style.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_section_style: list
            # Keywords that go through **options are described like the others.
            docstring_options: { warn_unknown_params: false, warn_missing_types: false }
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_if_no_docstring: true
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
