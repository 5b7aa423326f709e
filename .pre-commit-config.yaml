# The hooks use the tools that `make setup` installs.
repos:
  - repo: local
    hooks:
      - {id: lint, name: ruff check, entry: .venv/bin/ruff check --fix, language: system, types: [python]}
      - {id: format, name: ruff format, entry: .venv/bin/ruff format, language: system, types: [python]}
      - {id: types, name: mypy, entry: .venv/bin/mypy, language: system, pass_filenames: false}
