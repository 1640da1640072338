- id: covenants
  name: pdks covenants
  description: Judge what is staged by the rules in polydeukes.config.yaml.
  entry: pdks covenant check --staged
  args: [--enforce, block]
  language: python
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: 3.2.0
  always_run: true
  pass_filenames: false
  # Advice comes with exit status 0, and would else be hidden.
  verbose: true
